#include "host/trace/views.h"

#include <zstd.h>

#include "host/trace/ledger.h"
#include "host/trace/stream_reader.h"
#include "host/trace/trace.h"

/* A stream that goes on without a snapshot spoils every segment since it last ran. */
static void rule_out_starts(const struct trace_stream *stream, bool *is_spoilt) {
    for (const struct trace_chunk *chunk = stream->chunks + 1; chunk < stream->chunks + stream->chunk_count;
         chunk++) {
        for (size_t segment = chunk[-1].segment + 1; segment <= chunk->segment; segment++) {
            is_spoilt[segment] |= !chunk->opens_snapshot;
        }
    }
}

struct view_starts trace_view_starts(const struct trace *whole) {
    bool *is_spoilt = heap_allocate(whole->segments.count);
    bool *has_events = heap_allocate(whole->segments.count);
    VECTOR_EACH(stream, &whole->streams) {
        rule_out_starts(stream, is_spoilt);
    }
    VECTOR_EACH(chunk, &whole->chunks) {
        has_events[chunk->segment] |= chunk->stream != LEDGER_STREAM;
    }
    struct view_starts starts = {0};
    bool has_earlier = false;
    for (size_t segment = 0; segment < whole->segments.count; segment++) {
        if (has_earlier && has_events[segment] && !is_spoilt[segment]) {
            VECTOR_PUSH(&starts, (struct view_start){segment});
        }
        has_earlier |= has_events[segment];
    }
    free(is_spoilt);
    free(has_events);
    return starts;
}

struct trace *trace_open_view(const struct trace *whole, size_t first, size_t end) {
    struct trace *view = heap_copy(whole, sizeof *whole);
    view->whole = whole;
    view->first_segment = first;
    view->reads = -1;
    view->decompressor = ZSTD_createDCtx();
    view->chunk_ahead = NULL;
    view->packed = view->ahead = (struct byte_buffer){0};
    view->chunks = (typeof(view->chunks)){0};
    view->streams = (typeof(view->streams)){0};
    view->processes = (typeof(view->processes)){0};
    VECTOR_EACH(chunk, &whole->chunks) {
        if (chunk->segment >= first && chunk->segment < end) {
            VECTOR_PUSH(&view->chunks, *chunk);
        }
    }
    trace_gather_streams(view);
    if (!ledger_parse(view)) {
        trace_close(view);
        return NULL;
    }
    return view;
}

/* Reads the events of the chunks from `first` up to `end`. */
static bool find_last_event(struct trace *whole, const struct trace_stream *stream, size_t first, size_t end,
                            uint32_t pid, struct event_record *last) {
    struct trace_stream part = *stream;
    part.chunk_count = end;
    struct stream_reader reader = stream_reader_open(whole, &part);
    reader.offset = stream->chunks[first].stream_offset;
    const struct event_record *event;
    bool is_read;
    for (; (is_read = stream_reader_peek(&reader, &event)) && event != NULL; stream_reader_advance(&reader)) {
        if (event->pid == pid && !event_is_milestone(event)) {
            *last = *event;
        }
    }
    stream_reader_rest(&reader);
    return is_read;
}

bool trace_event_before_segment(struct trace *whole, uint32_t stream_id, uint32_t pid, size_t segment,
                                struct event_record *last) {
    const struct trace_stream *stream = trace_find_stream(whole, stream_id);
    size_t end = 0;
    while (stream != NULL && end < stream->chunk_count && stream->chunks[end].segment < segment) {
        end++;
    }
    *last = (struct event_record){0};
    /* Only a segment's first chunk is sure to begin with an event. */
    for (size_t first = end; end > 0 && last->number == 0; end = first) {
        while (first > 0 && stream->chunks[first - 1].segment == stream->chunks[end - 1].segment) {
            first--;
        }
        if (!find_last_event(whole, stream, first, end, pid, last)) {
            return false;
        }
    }
    return true;
}
