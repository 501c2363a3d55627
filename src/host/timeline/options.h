/* What the user of a timeline chooses: once for all movements, and for each. */
#pragma once

#include "host/replay/debuggee.h"

struct timeline_options {
    uint64_t memory_budget; /* for all checkpoints together, in bytes */
    /* Polled during long movements, with the event that has been reached. Returns true, once for each time
     * that the user asks, to stop them. May be NULL. */
    bool (*should_stop)(void *context, uint64_t event);
    uint64_t (*clock)(void); /* nanoseconds; NULL for the real one */
    void *context;
};

/* What stops a movement early. */
struct traps {
    const struct breakpoint *breakpoints;
    size_t breakpoint_count;
    const struct watchpoint *watchpoints;
    size_t watchpoint_count;
    uint64_t signals;
    const struct catches *catches;
};

static inline bool traps_are_empty(const struct traps *traps) {
    return traps->breakpoint_count == 0 && traps->watchpoint_count == 0 && traps->signals == 0 &&
           traps->catches == NULL;
}

/* A run with no limit that stops for them. */
static inline struct run_request traps_request(const struct traps *traps) {
    return (struct run_request){
        .limit = TIME_NEVER,
        .breakpoints = traps->breakpoints,
        .breakpoint_count = traps->breakpoint_count,
        .watchpoints = traps->watchpoints,
        .watchpoint_count = traps->watchpoint_count,
        .signals = traps->signals,
        .catches = traps->catches,
    };
}

/* For a search that is one part of a longer one. All zeros is a whole search. */
struct reverse_bounds {
    uint64_t floor;     /* a time at which history is to end */
    bool has_run_since; /* the search began further on, past some instruction */
};
