/* Reads the events of one stream, each whole and checked. An event that the stream ends inside is not there:
 * its process was killed while writing it. Nor is any snapshot but the one that the stream begins with, or
 * any milestone but at its end. */
#pragma once

#include "host/trace/trace.h"

struct stream_reader {
    struct trace *trace;
    const struct trace_stream *stream;
    uint64_t offset; /* in the stream, of the current event; the caller may set it to that of any event */

    struct byte_buffer buffer;
    uint64_t buffer_offset;
    size_t next_chunk;
    uint64_t checked_offset;
    size_t checked_size;
    uint64_t skipped_time;     /* of the latest milestone */
    uint32_t skipped_snapshot; /* the segment number of the latest */
};

struct stream_reader stream_reader_open(struct trace *trace, const struct trace_stream *stream);

/* Frees its memory. It can still be used. */
void stream_reader_rest(struct stream_reader *reader);

/* Sets *event to the current event, or to NULL at the end. It lasts until the next call with another offset.
 */
bool stream_reader_peek(struct stream_reader *reader, const struct event_record **event);

/* The current event if it is sound and needs no reading, so that earlier ones stay where they are; otherwise
 * NULL. */
const struct event_record *stream_reader_peek_buffered(struct stream_reader *reader);

/* For a moment with nothing else to do. No event moves. */
void stream_reader_read_ahead(const struct stream_reader *reader);

/* The size of the event that was last peeked, END included. */
static inline size_t stream_reader_event_size(const struct stream_reader *reader) {
    return reader->checked_size;
}

/* Moves past that event. */
static inline void stream_reader_advance(struct stream_reader *reader) {
    reader->offset += reader->checked_size;
}
