/* Turns what a command printed into a tool's result, of a size that an agent can take in. */
#pragma once

#include "host/mcp/tools.h"

/* All zeros is one that has nothing yet. It keeps only what the result can hold. */
struct transcript {
    struct byte_buffer output; /* of rows, the one that is unfinished */
    struct byte_buffer errors;
    struct byte_buffer side;
    json_t *rows;
    size_t row_bytes;
    uint64_t rows_seen;
    bool has_more;
};

enum transcript_stream { STREAM_OUTPUT, STREAM_ERRORS, STREAM_SIDE, STREAM_COUNT };

void transcript_add(struct transcript *transcript, const struct tool_call *call,
                    enum transcript_stream stream, const uint8_t *bytes, size_t size);
void transcript_free(struct transcript *transcript);

/* `status` is as wait gives it. */
json_t *results_of(struct transcript *transcript, const struct tool_call *call, int status);
json_t *results_of_error(const char *message);
