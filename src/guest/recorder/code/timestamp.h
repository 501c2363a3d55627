/* The timestamp counter. Where the scan has found every rdtsc, patches catch them, and the runtime can read
 * the counter itself. Otherwise the kernel is asked to make it trap, which slows clocks and switches of task.
 */
#pragma once

#include "guest/recorder/base/thread.h"

THREAD_PART(bool, traps_on_rdtsc);

extern bool timestamp_needs_traps __attribute__((visibility("hidden")));

/* For the calling thread. */
void timestamp_set_traps(bool traps);

/* For the whole space, whose threads catch up before they run. */
static inline void timestamp_require_traps(void) {
    timestamp_needs_traps = true;
}

static inline void timestamp_catch_up(void) {
    if (timestamp_needs_traps && !*traps_on_rdtsc(thread_current())) {
        timestamp_set_traps(true);
    }
}

/* What rdtsc gives a recorded program. It never goes back, in any of the processes of one user. */
uint64_t timestamp_read(void);
