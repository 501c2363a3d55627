#include "host/library/verify.h"

#include "core/channel/layout.h"
#include "host/base/progress.h"
#include "host/trace/build_files.h"
#include "host/trace/cloned_reads.h"
#include "host/trace/debug_files.h"
#include "host/trace/snapshot_pages.h"
#include "host/trace/stream_reader.h"

#define EVENTS_BETWEEN_SHOWINGS 1024

struct verifier {
    struct trace *trace;
    struct verification *found;
    uint64_t done_bytes;
    uint64_t total_bytes;
};

static void show_progress(const struct verifier *verifier, uint64_t more_bytes) {
    progress_show_share("Verifying", verifier->done_bytes + more_bytes, verifier->total_bytes);
}

static bool is_reserved(uint64_t start, uint64_t end) {
    return start < RESERVED_END && end > RESERVED_START;
}

/* What is wrong with a well-formed record, given the rest of the trace, or NULL. */
static const char *fault_of(const struct stream_reader *reader, const struct record *record) {
    const struct map_record *map = (const void *)record;
    if (record->type == RECORD_MAP && is_reserved(map->start, map->end)) {
        return "uses the range that replay reserves";
    }
    if (record->type == RECORD_MAP && map->kind == MAPPING_FILE &&
        map->id - 1 >= reader->trace->files.count) {
        return "names a file that the trace does not list";
    }
    if (record->type != RECORD_FORK) {
        return NULL;
    }
    const struct trace_stream *child =
        trace_find_stream(reader->trace, (uint32_t)((const struct value_record *)record)->value);
    return child != NULL && (child->id <= reader->stream->id || child->image != NULL)
               ? "forks a stream that cannot be its child"
               : NULL;
}

static bool check_event(const struct stream_reader *reader, const struct event_record *event, uint64_t last) {
    const char *fault = event->number <= last ? "is out of order" : NULL;
    FOR_EACH_RECORD(record, event) {
        fault = fault != NULL ? fault : fault_of(reader, record);
        if (record->type == RECORD_CLONED_WRITE &&
            cloned_reads_fetch(reader->trace, (const void *)record) == NULL) {
            return false;
        }
    }
    if (fault != NULL) {
        failure_note("event %lu %s", event->number, fault);
        return trace_damaged(reader->trace, failure_text());
    }
    return true;
}

static bool check_events(struct verifier *verifier, struct stream_reader *reader) {
    const struct event_record *event;
    for (uint64_t last = 0; stream_reader_peek(reader, &event); stream_reader_advance(reader)) {
        if (event == NULL) {
            return true;
        }
        if (!check_event(reader, event, last)) {
            return false;
        }
        last = event->number;
        if (++verifier->found->event_count % EVENTS_BETWEEN_SHOWINGS == 0 ||
            stream_reader_event_size(reader) > PAGE_BYTES) {
            show_progress(verifier, reader->offset);
        }
    }
    return false;
}

/* A stream may go on after the last event that counts. */
static bool check_remaining_chunks(struct stream_reader *reader) {
    for (size_t index = reader->next_chunk; index < reader->stream->chunk_count; index++) {
        reader->buffer.count = 0;
        if (!trace_read_chunk(reader->trace, &reader->stream->chunks[index], &reader->buffer)) {
            return false;
        }
    }
    return true;
}

static uint64_t stream_bytes(const struct trace_stream *stream) {
    const struct trace_chunk *last = &stream->chunks[stream->chunk_count - 1];
    return last->stream_offset + last->size;
}

static bool check_streams(struct verifier *verifier) {
    VECTOR_EACH(stream, &verifier->trace->streams) {
        struct stream_reader reader = stream_reader_open(verifier->trace, stream);
        bool is_sound = check_events(verifier, &reader) && check_remaining_chunks(&reader);
        stream_reader_rest(&reader);
        if (!is_sound) {
            return false;
        }
        verifier->done_bytes += stream_bytes(stream);
    }
    return true;
}

static bool check_files(struct verifier *verifier) {
    for (uint32_t id = 1; id <= verifier->trace->files.count; id++) {
        const struct trace_file *file = trace_load_file(verifier->trace, id);
        if (file == NULL) {
            return false;
        }
        verifier->done_bytes += file->record->size;
        trace_unload_file(verifier->trace, id);
        show_progress(verifier, 0);
    }
    struct debug_files debug;
    bool is_sound = debug_files_load(verifier->trace, &debug);
    verifier->found->debug_file_count = debug.files.count;
    debug_files_free(&debug);
    struct build_files built = {0};
    is_sound = is_sound && build_files_load(verifier->trace, &built);
    build_files_free(&built);
    return is_sound;
}

static bool check_ending(const struct trace *trace) {
    if (trace->is_complete && trace->processes.count == 0) {
        return trace_damaged(trace, "it lists no process");
    }
    return !trace->is_complete || !trace->has_loose_end ||
           trace_damaged(trace, "its events file goes on after the end of the recording");
}

bool verify_trace(struct trace *trace, struct verification *found) {
    *found = (struct verification){0};
    struct verifier verifier = {trace, found, 0, 0};
    VECTOR_EACH(stream, &trace->streams) {
        verifier.total_bytes += stream_bytes(stream);
    }
    VECTOR_EACH(file, &trace->files) {
        verifier.total_bytes += file->record->size;
    }
    bool is_sound = check_files(&verifier) && check_streams(&verifier) && snapshot_pages_check_all(trace) &&
                    check_ending(trace);
    progress_finish();
    return is_sound;
}
