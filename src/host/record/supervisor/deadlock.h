/* Tells when a recording under chaos can never go on, so that a hunt need not wait for its time-out. */
#pragma once

#include "host/record/supervisor/processes.h"

/* How often to ask. */
#define DEADLOCK_INTERVAL (10 * MILLISECOND)

/* All zeros is a start. */
struct deadlock_watch {
    uint64_t last_event;
    uint64_t next_look;
};

/* Whether every thread of every process sleeps on a futex that only another of them could wake. */
bool deadlock_is_certain(struct deadlock_watch *watch, const struct segments *segments,
                         const struct processes *processes);
