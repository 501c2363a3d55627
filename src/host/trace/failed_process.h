/* Which process of a trace failed, as far as the trace tells without a replay. */
#pragma once

#include "host/trace/contents.h"

#include <signal.h>

enum failure_sign {
    FAILED_NOT,
    FAILED_BY_CRASHING,
    FAILED_BY_EXITING,
    FAILED_BY_BEING_STOPPED, /* it was killed, or was still there when the recording ended */
    FAILED_BY_BROKEN_PIPE,
};

struct failed_process {
    const struct trace_process *process; /* NULL if the trace has none with events */
    enum failure_sign sign;
    uint64_t last_event; /* 0 for a first process that exited */
};

/* The process from which the run's failure was passed up. If the run succeeded, it is the first that crashed
 * all the same, or else the first process. */
struct failed_process failed_process_find(struct trace *trace);

/* Where a question is asked by default: the same, but an exit status counts for nothing. */
struct failed_process failed_process_to_visit(struct trace *trace);

struct failed_process failed_process_judge(struct trace *trace, const struct trace_process *process);

/* 0 if it has none. */
uint64_t failed_process_last_event(struct trace *trace, const struct trace_process *process);

/* NULL for the first process. */
const struct trace_process *process_parent(const struct trace *trace, const struct trace_process *process);

/* The stream of its last program, or NULL if it has none. */
const struct trace_stream *process_last_stream(const struct trace *trace,
                                               const struct trace_process *process);

/* What its last program, or the one that it is a fork of, was called. */
const char *process_name(const struct trace *trace, const struct trace_process *process);

/* Whether a signal that it got came from its own doing: a fault, or a call such as `abort`. */
bool process_raised(const struct trace_process *process, const siginfo_t *signal);
