/* The last things that a trace has of one process, read without a replay. */
#pragma once

#include "host/ask/engine/visit.h"
#include "host/trace/failed_process.h"

/* An event, and the signal that it delivers, if any. */
struct noted_event {
    struct event_record event;
    siginfo_t signal;
};

struct process_ending {
    VECTOR(struct noted_event) signals;  /* the last few, oldest first */
    VECTOR(struct event_record) threads; /* the last event of each, without its effects */
    uint64_t last_event;
    struct event_record next; /* the first from the limit on; its number is 0 if there is none */
};

/* It covers the events before `limit`. Fails if the trace is damaged. The caller frees it either way. */
bool ending_read(struct process_ending *ending, struct trace *trace, const struct trace_process *process,
                 uint64_t limit);
void ending_free(struct process_ending *ending);

/* Takes a visit to the moment just before an event, and to its thread. */
bool ending_go_before(struct visit *visit, const struct trace_process *process,
                      const struct event_record *event);
