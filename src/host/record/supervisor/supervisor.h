/* The supervisor's main thread: it serves the runtimes' requests, and waits for processes to stop and end. */
#pragma once

#include "host/record/supervisor/deadlock.h"
#include "host/record/supervisor/drain.h"
#include "host/record/supervisor/requests.h"

struct root {
    pid_t pid;
    struct inheritance inherited;
    bool has_started;
    bool has_timed_out;
    bool is_deadlocked; /* and so was sure to */
    int wait_status;
    /* If it was attached to. */
    bool is_attached;
    volatile bool is_asked_to_stop;
};

struct supervisor {
    struct recorder *recorder;
    struct processes *processes;
    struct epochs *epochs; /* NULL in a recording that takes no snapshots */
    struct drain *drain;
    struct execs execs;
    struct tracees tracees;
    struct root *root;
    bool has_root_ended;
    bool has_first_snapshot;
    bool has_children;
    uint64_t deadline; /* 0 until it is known */
    struct deadlock_watch deadlock;
};

/* Starts its threads, which keep the caller's signal mask. */
bool supervisor_open(struct supervisor *supervisor, struct recorder *recorder, struct root *root,
                     const struct recording_options *options);

/* Returns once the root has ended, or with `waits_for_all` once everything has, or at the time limit. A root
 * that we started has been seized; if its program cannot be recorded, it is killed and the reason is noted as
 * a failure. One that was attached to is in `processes`. */
void supervisor_run(struct supervisor *supervisor, const struct recording_options *options);

/* Puts all that is left in the rings into the trace. */
void supervisor_close(struct supervisor *supervisor);
