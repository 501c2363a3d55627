/* A trace that a test makes up, of one process with one thread, in a scratch directory. */
#pragma once

#include "host/replay/debuggee.h"
#include "host/trace/trace_writer.h"

struct made_trace {
    struct scratch home; /* stands in for the user's directory of traces */
    struct scratch place;
    struct trace_writer *writer;
    struct byte_buffer stream;
    uint64_t event_count;
    struct trace *trace; /* once it is finished */
};

/* Leaves it inside the event that starts the thread. */
void made_trace_begin(struct made_trace *made);

/* Ends the present event, and begins another, which expects the thread's registers to be zeros. */
void made_trace_next_event(struct made_trace *made, enum event_stop stop);
void made_trace_next_event_at(struct made_trace *made, enum event_stop stop,
                              const struct registers *registers);

/* Effects of the present event. */
void made_trace_registers(struct made_trace *made, enum record_type type, const struct registers *registers);
void made_trace_map(struct made_trace *made, struct map_record map);
void made_trace_write(struct made_trace *made, uint64_t address, const void *bytes, size_t size);

void made_trace_finish(struct made_trace *made);

/* The debuggee of a finished one, which stands after the first event. */
struct debuggee *made_trace_debug(const struct made_trace *made, struct saving_options saving);

void made_trace_remove(struct made_trace *made);
