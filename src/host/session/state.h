/* What a session holds. Only the files of host/session include this. */
#pragma once

#include "host/session/options.h"
#include "host/session/snapshots.h"
#include "host/session/start.h"
#include "host/symbols/program.h"
#include "host/timeline/timeline.h"

/* Where a thread stood before a diversion moved it. */
struct call_origin {
    uint32_t tid;
    uint64_t pc;
    uint64_t stack_pointer;
};

struct diversion_state {
    bool is_active;
    uint32_t tid; /* the thread that was last changed */
    VECTOR(struct call_origin) origins;
};

/* A stop that came during a step which only its own thread was allowed to end. */
struct deferred_stop {
    bool is_pending;
    bool is_reverse;
    uint64_t time; /* as session_moment gives it */
    uint64_t pc;
    struct run_result result;
};

struct session {
    struct trace *trace; /* the whole of it */
    struct debuggee *debuggee;
    struct timeline *timeline;
    struct session_options options;
    uint64_t first_event; /* of its earliest moment */
    struct own_snapshots snapshots;
    /* Where the timeline begins, and the trace from there on. Both are NULL if that is the process's start.
     */
    const struct own_snapshot *first_snapshot;
    struct trace *view;
    bool counts_ticks; /* so it does not leap ahead */
    bool is_deaf;      /* to requests to stop */
    struct program program;

    struct diversion_state diversion;
    struct deferred_stop deferred;
    VECTOR(struct bookmark) bookmarks;
    uint64_t last_bookmark;
};
