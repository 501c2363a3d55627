/* Gathers the program's output into events, each of one stream and of whole characters. */
#pragma once

#include "host/dap/wire.h"

struct output {
    struct wire *wire;
    bool is_muted;
    int stream;
    struct byte_buffer held;
};

/* Its context is a struct output. Stream 2 is stderr, and any other is shown as stdout. */
void output_add(void *context, int stream, const uint8_t *bytes, size_t size);

/* Sends all but the start of a character whose end is still to come. */
void output_flush(struct output *output);
