/* Checks each access of one replay against the earlier ones to its bytes, by vector clocks as in FastTrack
 * (Flanagan and Freund, PLDI 2009). */
#pragma once

#include "host/races/findings.h"

struct race_space {
    struct shadow_space shadow;
    struct table blocks;  /* of the heap, by address */
    struct table ended;   /* struct legacy, by thread pointer */
    struct clock at_exit; /* of those that have registered a function to run then */
    struct pool pool;
};

/* What a thread or a process knew as it ended. */
struct legacy {
    uint64_t key;
    struct knowledge known;
};

struct detector {
    struct race_thread *thread; /* that runs; NULL until its first event is over */
    struct walk *walk;
    struct catalog *catalog;
    struct findings *findings;
    bool may_end_early; /* once the races that are watched for have been found again */
    bool has_learnt;    /* that some store is atomic, too late for this replay to have used that */
    bool is_partial;
    uint64_t block_count;
    struct race_threads threads;
    struct kernel_order *kernel; /* see kernel_order.h */
    VECTOR(struct race_space *) spaces;
    struct shadow shadow;
};

/* An access, or as much of one as is in a single word. */
struct access {
    struct racer *racer;
    uint64_t address;
    uint64_t size;
    bool writes;
    struct moment_name moment;
};

static inline struct detector *detector_of(void *walk) {
    return ((struct walk *)walk)->context;
}

/* An observer's `meet_site`, `access` and `skim`. */
bool detector_meet_site(void *context, struct site *site);
void detector_see_access(void *context, struct site *site, uint64_t address, uint64_t size);
const struct logged_access *detector_skim(void *context, const struct logged_access *entry, const void *end,
                                          struct site *const *sites, size_t count);

/* For the accesses of a known function or a syscall. The second only looks where something is remembered,
 * which suits a large block that is freed. */
void detector_check_range(struct detector *detector, struct access access);
void detector_check_touched(struct detector *detector, struct access access);

/* The present thread's call whose callee began with this stack pointer, or is still running at it; or NULL.
 */
struct racer *detector_caller(struct detector *detector, uint32_t stack_pointer);

static inline struct moment_name detector_moment(const struct detector *detector, const struct site *site) {
    struct moment_name moment = walk_position(detector->walk)->moment;
    moment.steps += site->code.instructions;
    return moment;
}

static inline struct sync *detector_sync(struct detector *detector, uint64_t address) {
    return shadow_sync(&detector->shadow, &detector->thread->space->shadow, address, 1);
}

static inline void detector_acquire(struct detector *detector, const struct clock *clock) {
    clock_join(&detector->thread->known.clock, clock);
}

static inline void detector_release(struct detector *detector, struct clock *clock) {
    race_threads_release(&detector->threads, detector->thread, clock);
}
