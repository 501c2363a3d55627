/* The program's mappings, as the trace describes them. Each function is told of a change that the kernel has
 * made, and adds it to the open event. An entry's tag is its index in the arena's objects, plus one. */
#pragma once

#include "guest/recorder/runtime.h"

enum mapping_flag {
    MAPPING_IS_SHARED = 1,
    MAPPING_IS_SPARSE = 2, /* in memory, where reading a hole would fill it */
    MAPPING_IS_COPIED = 4, /* of a file, but recorded as anonymous memory and its contents */
    MAPPING_WAS_WRITABLE = 8,
    MAPPING_DONT_FORK = 16,
    MAPPING_WIPE_ON_FORK = 32,
    MAPPING_IS_STACK = 64, /* covers all that the stack could grow into */
};

extern struct address_map mappings __attribute__((visibility("hidden")));

void mappings_open(void);

/* The supervisor has recorded these already; only their patches are added. */
void mappings_adopt_launch(const struct launch *launch);

/* `is_blank` says that the memory is known to be zeros. */
void mappings_add(const struct mapping *mapping, bool is_blank);
void mappings_remove(uint64_t start, uint64_t end);
void mappings_protect(uint64_t start, uint64_t end, uint8_t protection);
void mappings_discard(uint64_t start, uint64_t end);
void mappings_move(uint64_t start, uint64_t end, uint64_t destination);
void mappings_change_flags(uint64_t start, uint64_t end, uint16_t set, uint16_t clear);

/* Applies MADV_DONTFORK and MADV_WIPEONFORK in a child. */
void mappings_after_fork(void);

/* Records that a mapping is there, with nothing written to it. */
void mappings_record_description(const struct mapping *mapping);

/* Records all that can be read through `part` of a mapping. */
void mappings_record_contents(const struct mapping *part);
