#include "host/trace/views.h"

#include <zstd.h>

#include "host/trace/ledger.h"
#include "host/trace/stream_reader.h"
#include "host/trace/trace.h"

#define FIRST_FORMAT_WITH_PAST 2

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
    const struct trace_chunk **earliest = heap_allocate(whole->segments.count * sizeof(void *));
    VECTOR_EACH(stream, &whole->streams) {
        rule_out_starts(stream, is_spoilt);
    }
    VECTOR_EACH(chunk, &whole->chunks) {
        const struct trace_chunk *other = earliest[chunk->segment];
        if (chunk->stream != LEDGER_STREAM && (other == NULL || chunk->first_event < other->first_event)) {
            earliest[chunk->segment] = chunk;
        }
    }
    struct view_starts starts = {0};
    bool has_earlier = false;
    for (size_t segment = 0; whole->format >= FIRST_FORMAT_WITH_PAST && segment < whole->segments.count;
         segment++) {
        if (has_earlier && earliest[segment] != NULL && !is_spoilt[segment]) {
            VECTOR_PUSH(&starts, (struct view_start){segment, earliest[segment]->first_event});
        }
        has_earlier |= earliest[segment] != NULL;
    }
    free(is_spoilt);
    free(earliest);
    return starts;
}

struct trace *trace_open_view(const struct trace *whole, size_t first, size_t end) {
    struct trace *view = heap_copy(whole, sizeof *whole);
    view->whole = whole;
    view->first_segment = first;
    view->reads = -1;
    view->decompressor = ZSTD_createDCtx();
    view->chunk_ahead = NULL;
    view->packed = view->columns = view->ahead = (struct byte_buffer){0};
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

bool trace_event_before_segment(struct trace *whole, uint32_t stream_id, uint32_t pid, size_t segment,
                                struct event_record *last) {
    *last = (struct event_record){0};
    const struct trace_stream *stream = trace_find_stream(whole, stream_id);
    size_t first = 0;
    while (stream != NULL && first < stream->chunk_count && stream->chunks[first].segment < segment) {
        first++;
    }
    if (stream == NULL || first == stream->chunk_count || !stream->chunks[first].opens_snapshot) {
        return true;
    }
    /* So that the reader does not skip it. */
    struct trace_stream rest = *stream;
    rest.snapshot.segment = whole->segments.items[stream->chunks[first].segment].number;
    struct stream_reader reader = stream_reader_open(whole, &rest);
    reader.offset = stream->chunks[first].stream_offset;
    const struct event_record *event;
    bool is_read;
    while ((is_read = stream_reader_peek(&reader, &event)) && event != NULL && event_restates(event) &&
           event->pid != pid) {
        stream_reader_advance(&reader);
    }
    const struct past_record *past = is_read && event != NULL ? event_find(event, RECORD_PAST) : NULL;
    if (past != NULL) {
        *last = (struct event_record){.number = past->last_event, .time = past->last_time, .pid = pid};
    }
    stream_reader_rest(&reader);
    return is_read;
}
