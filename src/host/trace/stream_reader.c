#include "host/trace/stream_reader.h"

#include <unistd.h>

#define NOTHING_CHECKED UINT64_MAX
#define ALWAYS_FITS_BYTES (64 * MIB)

struct stream_reader stream_reader_open(struct trace *trace, const struct trace_stream *stream) {
    return (struct stream_reader){.trace = trace, .stream = stream, .checked_offset = NOTHING_CHECKED};
}

void stream_reader_rest(struct stream_reader *reader) {
    uint64_t offset = reader->offset;
    free(reader->buffer.items);
    *reader = stream_reader_open(reader->trace, reader->stream);
    reader->offset = offset;
}

/* Empties the buffer, and arranges for the chunk that holds the offset to be read next. */
static void seek(struct stream_reader *reader) {
    const struct trace_chunk *chunks = reader->stream->chunks;
    size_t low = 0;
    size_t high = reader->stream->chunk_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(chunks[middle].stream_offset <= reader->offset ? &low : &high) = middle;
    }
    reader->next_chunk = low;
    reader->buffer_offset = chunks[low].stream_offset;
    reader->buffer.count = 0;
}

enum fill_result { FILLED, AT_END, FAILED };

/* Makes the buffer hold `size` bytes from the offset. Records stay aligned, since chunks hold whole words. */
static enum fill_result fill(struct stream_reader *reader, size_t size) {
    struct byte_buffer *buffer = &reader->buffer;
    while (reader->offset + size > reader->buffer_offset + buffer->count) {
        if (reader->next_chunk == reader->stream->chunk_count) {
            return AT_END;
        }
        size_t used = min_u64(reader->offset - reader->buffer_offset, buffer->count);
        if (used > 0) {
            memmove(buffer->items, buffer->items + used, buffer->count - used);
            buffer->count -= used;
            reader->buffer_offset += used;
        }
        if (!trace_read_chunk(reader->trace, &reader->stream->chunks[reader->next_chunk++], buffer)) {
            return FAILED;
        }
    }
    return FILLED;
}

static const void *at(const struct stream_reader *reader, size_t size) {
    return reader->buffer.items + (reader->offset - reader->buffer_offset) + size;
}

static bool belongs_at(const struct record *record, size_t size) {
    return record_is_valid(record) && record->type < RECORD_HEADER &&
           (record->type == RECORD_EVENT) == (size == 0);
}

/* An event is held whole, and may be as large as the memory that one syscall wrote or mapped. */
static bool fits_in_memory(const struct trace *trace, size_t size) {
    if (size < ALWAYS_FITS_BYTES) {
        return true;
    }
    uint64_t limit = (uint64_t)sysconf(_SC_PHYS_PAGES) * PAGE_BYTES / 2;
    return size <= limit || failure("%s has an event of more than %lu MiB, half of this machine's memory; "
                                    "replay it on a larger one",
                                    trace->path, limit / MIB);
}

/* An event with no records of its own, as most syscalls have. */
struct bare_event {
    struct event_record event;
    struct record end;
};

static bool is_at_bare_event(const struct stream_reader *reader) {
    if (reader->offset + sizeof(struct bare_event) > reader->buffer_offset + reader->buffer.count) {
        return false;
    }
    const struct bare_event *bare = at(reader, 0);
    return bare->end.type == RECORD_END && bare->end.size == sizeof bare->end &&
           bare->event.header.type == RECORD_EVENT && bare->event.header.size == sizeof bare->event &&
           bare->event.stop < STOP_LIMIT && bare->event.number <= reader->trace->last_event;
}

static enum fill_result check_event(struct stream_reader *reader) {
    if (is_at_bare_event(reader)) {
        reader->checked_offset = reader->offset;
        reader->checked_size = sizeof(struct bare_event);
        return FILLED;
    }
    for (size_t size = 0; fits_in_memory(reader->trace, size);) {
        enum fill_result result = fill(reader, size + sizeof(struct record));
        if (result != FILLED) {
            return result;
        }
        struct record header = *(const struct record *)at(reader, size);
        result = header.size > RECORD_MAX_BYTES ? FILLED : fill(reader, size + record_span(&header));
        if (result != FILLED) {
            return result;
        }
        if (!belongs_at(at(reader, size), size)) {
            trace_refuse_record(reader->trace, at(reader, size));
            return FAILED;
        }
        if (size == 0 && ((const struct event_record *)at(reader, 0))->number > reader->trace->last_event) {
            return AT_END;
        }
        size += record_span(&header);
        if (header.type == RECORD_END) {
            reader->checked_offset = reader->offset;
            reader->checked_size = size;
            return FILLED;
        }
    }
    return FAILED;
}

static bool peek_any(struct stream_reader *reader, const struct event_record **event) {
    enum fill_result result = FILLED;
    if (reader->checked_offset != reader->offset) {
        reader->checked_offset = NOTHING_CHECKED;
        if (reader->offset < reader->buffer_offset ||
            reader->offset > reader->buffer_offset + reader->buffer.count) {
            seek(reader);
        }
        result = check_event(reader);
    }
    *event = result == FILLED ? at(reader, 0) : NULL;
    return result != FAILED;
}

static bool says_nothing_new(const struct stream_reader *reader, const struct event_record *event) {
    return event_restates(event) && event->result != reader->stream->snapshot.segment;
}

/* Moves on to the next event if there is one. */
static bool pass_milestone(struct stream_reader *reader, const struct event_record **event, bool *is_last) {
    uint64_t offset = reader->offset;
    stream_reader_advance(reader);
    bool is_read = peek_any(reader, event);
    *is_last = is_read && *event == NULL;
    if (*is_last) {
        reader->offset = offset;
        return peek_any(reader, event);
    }
    return is_read;
}

bool stream_reader_peek(struct stream_reader *reader, const struct event_record **event) {
    bool is_settled = reader->checked_offset == reader->offset;
    bool is_read = peek_any(reader, event);
    while (is_read && *event != NULL && !is_settled) {
        if (says_nothing_new(reader, *event)) {
            reader->skipped_snapshot = (uint32_t)(*event)->result;
            stream_reader_advance(reader);
            is_read = peek_any(reader, event);
        } else if (event_is_milestone(*event)) {
            reader->skipped_time = (*event)->time;
            is_read = pass_milestone(reader, event, &is_settled);
        } else {
            is_settled = true;
        }
    }
    return is_read;
}

const struct event_record *stream_reader_peek_buffered(struct stream_reader *reader) {
    size_t next_chunk = reader->next_chunk;
    reader->next_chunk = reader->stream->chunk_count;
    bool is_there = check_event(reader) == FILLED;
    reader->next_chunk = next_chunk;
    return is_there ? at(reader, 0) : NULL;
}

void stream_reader_read_ahead(const struct stream_reader *reader) {
    if (reader->next_chunk < reader->stream->chunk_count) {
        trace_read_ahead(reader->trace, &reader->stream->chunks[reader->next_chunk]);
    }
}
