/* The runtime does not survive an exec, so the supervisor traces a thread across it and starts a new one. */
#pragma once

#include <signal.h>

#include "host/record/channel/inbox.h"
#include "host/record/supervisor/processes.h"
#include "host/record/tracing/stops.h"

/* A thread that is traced until its exec succeeds or fails. */
struct exec_thread {
    pid_t tid;
    struct inheritance inherited;
    uint8_t *filters;
    bool has_failed;
    struct request failure; /* to be answered once it is no longer traced */
};

struct execs {
    struct recorder *recorder;
    struct processes *processes;
    struct tracees *tracees; /* which we go on tracing */
    VECTOR(struct exec_thread) threads;
    bool has_launched_any;
};

/* Starts tracing a thread that is about to call exec. */
bool execs_seize(pid_t tid);
void execs_add(struct execs *execs, pid_t tid, const struct inheritance *inherited);

bool execs_holds(const struct execs *execs, pid_t tid);

/* These answer a MESSAGE_EXEC and a MESSAGE_EXEC_FAILED. */
void execs_begin(struct execs *execs, const struct request *request);
void execs_abandon(struct execs *execs, const struct request *request);

/* For what waitpid says of a tracee. At an exec, the old image's last messages have been read. */
void execs_complete(struct execs *execs, pid_t pid);
void execs_handle_stop(struct execs *execs, pid_t tid, int status, const struct rusage *usage);
void execs_forget(struct execs *execs, pid_t tid);
