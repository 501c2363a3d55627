/* What the kernel tells us of the threads that we trace for others. Most of it is the runtime's own business,
 * which their tracers never hear of. */
#pragma once

#include "host/record/tracing/tracees.h"

/* For any stop but that of an exec. Returns false if the thread is none of these. */
bool stops_handle(struct tracees *tracees, pid_t tid, int status, const struct rusage *usage);

void stops_note_end(struct tracees *tracees, pid_t tid, int status, const struct rusage *usage);

/* At an exec. Returns whether the new program is traced too. */
bool stops_note_exec(struct tracees *tracees, pid_t pid, pid_t former_tid);

/* Lets the new program run. */
void stops_end_exec(struct tracees *tracees, pid_t pid, bool is_recorded);

/* A thread, or with a tid of 0 a process, traces no more. */
void stops_end_tracer(struct tracees *tracees, struct thread_name tracer);

/* Lets all go, as the recording ends. */
void stops_release_all(struct tracees *tracees);
