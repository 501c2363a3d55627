/* The supervisor's main thread: it answers the runtimes' messages, and follows each exec with ptrace. */
#pragma once

#include "host/record/processes.h"

struct root {
    pid_t pid;
    struct inheritance inherited;
    bool has_started;
    bool has_timed_out;
    int wait_status;
    /* If it was attached to. */
    const struct space *space;
    volatile bool is_asked_to_stop;
};

/* Starts tracing a thread that is about to call exec. */
bool supervisor_seize(pid_t tid);

/* Returns once the root has ended, or with `waits_for_all` once everything has, or at the time limit. A root
 * that we started has been seized; if its program cannot be recorded, it is killed and the reason is noted as
 * a failure. One that was attached to is in `processes`. */
void supervisor_run(struct session *session, struct processes *processes, struct root *root,
                    const struct recording_options *options);
