/* The supervisor's main thread: it answers the runtimes' messages, and follows each exec with ptrace. */
#pragma once

#include "host/record/processes.h"

struct root {
    pid_t pid;
    struct inheritance inherited;
    bool has_started;
    bool has_timed_out;
    int wait_status;
};

/* Starts tracing a thread that is about to call exec. */
bool supervisor_seize(pid_t tid);

/* Returns once the root has ended, or with `waits_for_all` once everything has, or at the time limit. The
 * root has been seized. If its program cannot be recorded, it is killed and the reason is noted as a failure.
 */
void supervisor_run(struct session *session, struct processes *processes, struct root *root,
                    const struct recording_options *options);
