/* Which process of a trace failed, as far as the trace tells without a replay. */
#pragma once

#include "host/trace/contents.h"

enum failure_sign {
    FAILED_BY_SIGNAL,
    FAILED_BY_HANGING, /* a hunt's time ran out */
    FAILED_OR_NOT,     /* there is neither, so it is the first process */
};

struct failed_process {
    const struct trace_process *process; /* NULL if the trace has none with events */
    enum failure_sign sign;
    uint64_t last_event;
};

/* The first to die of a signal. One that another process of the trace had killed, or that wrote to a closed
 * pipe, counts only if there is no other. */
struct failed_process failed_process_find(struct trace *trace);
