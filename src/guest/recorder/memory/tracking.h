/* Tells the pages that a program has written lately from the rest, so that a fingerprint need not hash a
 * whole heap. Replay's search starts at the thread's last event, and a page that has not been written since
 * cannot tell two candidates apart.
 *
 * Pages are write-protected through a userfaultfd, which the supervisor holds. The kernel lifts the
 * protection by itself at the first write. */
#pragma once

#include "guest/recorder/memory/mappings.h"

/* What a fingerprint found in the mappings that are covered, in pages. */
struct tracking_tally {
    uint64_t hashed;
    uint64_t changed;
};

/* Whether a mapping may have protected pages. */
bool tracking_covers(const struct mapping *mapping);

/* Visits, in order, parts of such a mapping outside which nothing has been written lately. */
void tracking_narrow(long pagemap, const struct mapping *mapping, void (*visit)(uint64_t, uint64_t));

/* After the hashing of a fingerprint: protects what has been written, if that is likely to pay. Returns how
 * many of the pages were hashed only for being new. */
uint64_t tracking_review(long pagemap, struct tracking_tally tally);

/* For a thread that is in a syscall, after which fingerprints are likely: spares the first of them a heap
 * that has just been filled. */
void tracking_prepare(void);

/* Roughly how much of the program's memory the last fingerprint will have spared the next. */
uint64_t tracking_known_bytes(void);

/* Before a range is remapped. Some kernels would leave its pages marked as protected when they are not. */
void tracking_release(uint64_t start, uint64_t end);

/* In the child of a fork, which inherits no protection. */
void tracking_reset(void);

/* Roughly how much memory of its own the program has in use, or 0 if that cannot be found. */
uint64_t tracking_private_bytes(void);
