/* Moments of a replay, as one of its processes counts them, and the saved states that stand at some of them.
 *
 * Time is a count of steps. A step is one instruction of one of the process's threads, or one of its events:
 * a completed syscall is both at once, while a signal's delivery or a switch of threads is a step with no
 * instruction. Other processes take no time. A moment lies between two steps, and is the same however it is
 * reached. */
#pragma once

#include "core/base/bytes.h"
#include "host/trace/moment_name.h"

#define TIME_NEVER UINT64_MAX

/* Where a process took a snapshot as it was recorded. All zeros is none. */
struct snapshot_mark {
    uint64_t segment; /* its number */
    uint64_t time;
};

struct moment {
    uint64_t time;
    uint64_t event;                /* the number of the last complete event of the process */
    uint64_t event_time;           /* the time just after that */
    uint64_t elapsed;              /* nanoseconds from the start of the recording to that event */
    uint64_t image_start;          /* the time before the first instruction of the present program */
    struct snapshot_mark snapshot; /* the latest */
    struct snapshot_mark earlier_snapshot;
    uint32_t pid;
    uint32_t tid; /* the thread that takes the next step, or at the end the one that took the last */
};

static inline struct moment_name moment_name_of(struct moment moment) {
    return (struct moment_name){moment.pid, moment.event, moment.time - moment.event_time};
}

struct thread_ticks {
    uint32_t tid;
    uint64_t ticks;
};

/* Enough of a moment to tell whether it comes before a goal. */
struct landmark {
    uint64_t time;
    uint64_t event;
    uint64_t image_start;
    const struct thread_ticks *threads;
    size_t thread_count;
};

struct saved_state {
    struct landmark at;
    uint64_t id;
    uint64_t depth; /* how many nanoseconds replay took to get there */
    uint64_t cost;  /* roughly how many it takes to load */
};

/* Whether states of the replay are saved to disk, and loaded from it. With all zeros they are not. */
struct saving_options {
    uint64_t disk_limit; /* for the states of all traces, in bytes */
    uint64_t every;      /* if not 0: one is saved every so many steps, and loaded, whatever that costs */
};
