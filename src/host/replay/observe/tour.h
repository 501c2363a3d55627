/* A tour replays a trace once, forwards, and shows an observer what its processes do. Nothing that the
 * observer is shown, or asks to be, changes the replay. */
#pragma once

#include "host/replay/observe/log_reader.h"
#include "host/replay/observe/watchpoints.h"

/* What the tour keeps for each process that is alive. */
struct toured_process {
    struct moment_name moment;
    uint64_t next_hit[2]; /* as in the log's reader, but counted from the process's last event */
    VECTOR(struct observed_thread *) threads;
};

struct tour {
    struct replay replay; /* before it runs, the caller may set `is_wanted`, `claims` and `keeps_order` */
    struct position position;
    struct hooks hooks;
    struct log_reader log;
    const struct observer_calls *calls;
    void *context;
    /* For a view of a trace that begins with snapshots: the number of a process's last event before its own,
     * so that moments have the names that they have in the whole trace; or 0. May be NULL. */
    uint64_t (*event_before)(void *context, const struct turn *turn);
    /* The observer may set these at any time. */
    bool is_over;
    bool has_failed; /* with a failure note */

    struct instrumentation instrumentation;
    struct run_listener listener;
    VECTOR(struct toured_process) processes;
    uint32_t *layouts; /* for each stream; 0 until it needs one */
    uint32_t last_layout;
    uint64_t ticked_at;
    enum watch_mode mode;
};

/* The caller closes it, even after a failure. It must not move. */
bool tour_open(struct tour *tour, struct trace *trace, enum trail trail, const struct observer_calls *calls,
               void *context);
void tour_close(struct tour *tour);

bool tour_run(struct tour *tour);

/* From within `observes`: until it is next called, WATCH_HOOK is hit before each instruction that may write
 * to these bytes, and events that write to them are shown. */
void tour_watch(struct tour *tour, const struct watchpoint *watchpoints, size_t count);
