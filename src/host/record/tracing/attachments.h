/* How a recorded thread comes to have a tracer. */
#pragma once

#include "host/record/tracing/tracees.h"

/* What the supervisor knows of threads that are not tracees. */
struct tracing_context {
    const void *supervisor;
    bool (*is_recorded)(const void *supervisor, pid_t pid);
    bool (*is_in_exec)(const void *supervisor, pid_t tid); /* so that we trace it already */
};

/* For PTRACE_TRACEME, PTRACE_ATTACH and PTRACE_SEIZE. Returns false if the other party is not recorded. */
bool attachments_serve(struct tracees *tracees, const struct tracing_context *context,
                       const struct request *request, struct exchange_head *head);

/* Returns 0, or the error for a tracer that asks for these. */
int64_t attachments_check_options(uint64_t options);
