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
};
