/* How moments, frames and stacks are spelled, for people and as JSON. A row is built in a buffer, whose
 * contents are safe for a terminal. */
#pragma once

#include "host/ask/engine/inquiry.h"
#include "host/base/colour.h"
#include "host/replay/observe/sightings.h"
#include "host/symbols/frames.h"

json_t *rows_json_text(const char *text); /* null for NULL */
json_t *rows_json_moment(struct moment_name moment);
json_t *rows_json_address(uint64_t address);
json_t *rows_json_frame(const struct frame *frame);
json_t *rows_json_stack(const struct frames *frames);

/* Text that came from a program or its files. */
void rows_add_printable(struct byte_buffer *row, const char *text);

/* Text of ours, in a colour if the answer has any. */
void rows_add_coloured(const struct inquiry *inquiry, struct byte_buffer *row, enum colour colour,
                       const char *text);

/* "send_reply reply.c:88", or the nearest to that which is known. */
void rows_add_frame_text(struct byte_buffer *row, const struct frame *frame);

/* The rest follow the inquiry's form. */

/* Empties the buffer, and begins with the moment, the process and the thread. The JSON object is left open.
 */
void rows_begin(const struct inquiry *inquiry, struct byte_buffer *row, const struct position *position);

void rows_add_moment(struct byte_buffer *row, struct moment_name moment);
void rows_add_string(const struct inquiry *inquiry, struct byte_buffer *row, const char *text);

/* A value as it has been printed, which is safe as it is. */
void rows_add_value(const struct inquiry *inquiry, struct byte_buffer *row, const struct byte_buffer *value);

/* A frame's spelling is remembered. As text, a stack is its first few frames with `<` between them. */
void rows_add_frame(const struct inquiry *inquiry, struct byte_buffer *row, const struct frame *frame);
void rows_add_stack(const struct inquiry *inquiry, struct byte_buffer *row, const struct frames *frames);

/* Adds one of two pieces of punctuation. */
static inline void rows_add_either(const struct inquiry *inquiry, struct byte_buffer *row, const char *json,
                                   const char *text) {
    byte_buffer_append_text(row, inquiry_is_json(inquiry) ? json : text);
}
