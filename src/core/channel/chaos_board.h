/* The part of the arena that serves chaos scheduling. Runners are read and written without a lock: they only
 * say who had better wait, and every wait has a limit, so a stale one costs no more than a little time. */
#pragma once

#include <stdatomic.h>

#include "core/channel/aims.h"

#define MAX_RUNNERS 1024
#define MAX_GATHERINGS 64

/* What each of the seed's sequences is for. Threads take those from SEQUENCE_THREADS on. */
enum chaos_sequence { SEQUENCE_MIX, SEQUENCE_CORES, SEQUENCE_STACK, SEQUENCE_LAYOUT, SEQUENCE_THREADS };

/* A thread of any recorded process, in the place that its id gives it. */
struct runner {
    _Atomic uint32_t tid;
    _Atomic int64_t priority;
    _Atomic uint64_t blocked_since; /* 0 while it can run */
    _Atomic uint64_t wake_time;     /* when its sleep or time-out ends, if that may be waited for; or 0 */
    uint32_t number;                /* as in aims.h */
    uint32_t slot;                  /* of its address space */
    uint64_t futex;                 /* that it is blocked on, or 0 */
    uint32_t futex_value;
    _Atomic bool is_stuck; /* only a thread of its own address space can wake it from that */
    /* The rest is for aimed runs. */
    _Atomic uint64_t woken_since; /* when the futex was first seen to have changed, or 0 */
    _Atomic bool is_waiting;      /* at an aim */
    _Atomic uint32_t bell;
    uint32_t aim;
    uint32_t visit; /* its count of those to that aim */
    uint32_t visits_made;
    uint64_t arrival;
};

/* The threads of one group that wait at aims. */
struct gathering {
    _Atomic uint32_t watcher; /* the tid of the waiter that looks out for the time to choose */
    uint32_t current;         /* that of the last to be chosen */
    bool frees_held;
    uint32_t sleeps_outlasted;
    _Atomic uint64_t sleep_end;   /* of the last of those */
    _Atomic uint64_t last_change; /* when a thread last came or went */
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
    /* These are for aimed runs. */
    struct gathering gatherings[MAX_GATHERINGS]; /* each in the place that its group gives it */
    _Atomic uint32_t halvings;                   /* of the waiters' patience */
    _Atomic uint32_t next_step;
    uint16_t visits[MAX_RUNNERS][MAX_AIMS]; /* that each runner has made to each aim */
    struct aim_log log;
};
