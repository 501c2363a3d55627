/* Keeps the trace, the objects and the patches in step with the program's mappings. Each function is told of
 * a change that the kernel has made, and adds it to the open event. */
#pragma once

#include "guest/recorder/memory/mappings.h"

/* What is known of a new mapping's contents. */
struct new_contents {
    bool is_blank;
    bool is_sparse_file; /* whose holes can be found through the descriptor */
    int descriptor;
};

#define CONTENTS_UNKNOWN ((struct new_contents){0})
#define CONTENTS_BLANK ((struct new_contents){.is_blank = true})

/* The supervisor has recorded these already; only their patches are added. */
void remapping_adopt_launch(const struct launch *launch);

void remapping_add(const struct mapping *mapping, struct new_contents contents);
void remapping_remove(uint64_t start, uint64_t end);
void remapping_protect(uint64_t start, uint64_t end, uint8_t protection);
void remapping_discard(uint64_t start, uint64_t end);
void remapping_install_guard(uint64_t start, uint64_t end);
void remapping_remove_guard(uint64_t start, uint64_t end);
void remapping_change_flags(uint64_t start, uint64_t end, uint16_t set, uint16_t clear);

/* Where the range has holes, the destination stays as it is. A source that is kept loses its pages. */
void remapping_move(uint64_t start, uint64_t end, uint64_t destination, bool keeps_source);

/* After a call that failed: asks the kernel which parts of a range have gone nonetheless. */
void remapping_remove_vanished(uint64_t start, uint64_t end);

/* Applies MADV_DONTFORK and MADV_WIPEONFORK in a child, which inherits no locks. */
void remapping_after_fork(void);
