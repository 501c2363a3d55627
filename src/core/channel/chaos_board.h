/* The part of the arena that serves chaos scheduling. Runners are read and written without a lock: they only
 * say who had better wait, and every wait has a limit, so a stale one costs no more than a little time. */
#pragma once

#include <stdatomic.h>

#include "core/base/bytes.h"

#define MAX_RUNNERS 1024

/* What each of the seed's sequences is for. Threads take those from SEQUENCE_THREADS on. */
enum chaos_sequence { SEQUENCE_MIX, SEQUENCE_CORES, SEQUENCE_STACK, SEQUENCE_LAYOUT, SEQUENCE_THREADS };

/* A thread of any recorded process, in the place that its id gives it. */
struct runner {
    _Atomic uint32_t tid;
    _Atomic int64_t priority;
    _Atomic uint64_t blocked_since; /* 0 while it can run */
    _Atomic uint64_t wake_time;     /* when its sleep or time-out ends, if that may be waited for; or 0 */
};

struct chaos_board {
    _Atomic uint64_t threads_started;
    _Atomic int64_t last_extreme;   /* the size of the latest priority that was below or above all others */
    _Atomic uint64_t last_upheaval; /* when a process last began or ended */
    /* Times on the monotonic clock, for the budget. */
    _Atomic uint64_t debt_start;
    _Atomic uint64_t paid_until;
    _Atomic uint64_t calm_until;
    _Atomic uint64_t live_runners[MAX_RUNNERS / 64];
    struct runner runners[MAX_RUNNERS];
};
