/* Where the replayed program's output goes. */
#pragma once

#include "core/format/records.h"

/* Gets what the program writes to one of the OUTPUT_STREAMS. `is_start` marks the first bytes of each write.
 */
typedef void output_sink(void *context, const struct event_record *event, int stream, const uint8_t *bytes,
                         size_t size, bool is_start);

struct echo_options {
    bool is_quiet;     /* the program's output is dropped */
    bool speaks_mi;    /* stdout is gdb's machine interface, and the output goes there as its records */
    bool marks_output; /* each write is prefixed with its process and event */
    /* If not NULL, this gets the output, and nothing is printed. */
    void (*take)(void *context, int stream, const uint8_t *bytes, size_t size);
    void *context;
};

/* An output_sink whose context is a struct echo_options. */
void echo_output(void *context, const struct event_record *event, int stream, const uint8_t *bytes,
                 size_t size, bool is_start);

/* Fails if any of that could not be written. */
bool echo_check(void);
