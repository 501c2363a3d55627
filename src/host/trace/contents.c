#include "host/trace/contents.h"

#include <fcntl.h>
#include <unistd.h>

#include "host/trace/chunk.h"

bool trace_damaged(const struct trace *trace, const char *what) {
    return failure("%s is damaged: %s; copy or record it again", trace->path, what);
}

bool trace_refuse_record(const struct trace *trace, const struct record *record) {
    if (!record_type_is_known(record->type)) {
        return failure("%s has a record of type %u, which this Reprise does not know; upgrade Reprise",
                       trace->path, record->type);
    }
    failure_note("it has a bad record of type %u and %u bytes", record->type, record->size);
    return trace_damaged(trace, failure_text());
}

bool trace_check_complete(const struct trace *trace) {
    return trace->is_complete ||
           failure("%s is truncated: it was cut short after event %lu, because %s", trace->path,
                   trace->last_event,
                   trace_is_being_recorded(trace->directory)
                       ? "it is still being recorded"
                       : "its recorder was killed, the disk filled or the copy is incomplete");
}

bool trace_is_being_recorded(int directory) {
    int events = openat(directory, EVENTS_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (events < 0) {
        return false;
    }
    struct flock lock = {.l_type = F_RDLCK};
    bool is_locked = fcntl(events, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(events);
    return is_locked;
}

void trace_gather_streams(struct trace *trace) {
    VECTOR_EACH(chunk, &trace->chunks) {
        if (chunk->stream == LEDGER_STREAM) {
            continue;
        }
        if (chunk > trace->chunks.items && chunk[-1].stream == chunk->stream) {
            chunk->stream_offset = chunk[-1].stream_offset + chunk[-1].size;
            trace->streams.items[trace->streams.count - 1].chunk_count++;
        } else {
            chunk->stream_offset = 0;
            VECTOR_PUSH(&trace->streams,
                        (struct trace_stream){chunk->stream, chunk->first_event, chunk, .chunk_count = 1});
        }
    }
    /* Readers count on the bounds rising with the ids. Those of streams that begin with snapshots may not. */
    for (size_t index = trace->streams.count; index-- > 1;) {
        struct trace_stream *stream = &trace->streams.items[index];
        stream[-1].first_event = min_u64(stream[-1].first_event, stream->first_event);
    }
}

static int compare_stream_id(const void *id, const void *stream) {
    uint32_t a = *(const uint32_t *)id;
    uint32_t b = ((const struct trace_stream *)stream)->id;
    return (a > b) - (a < b);
}

struct trace_stream *trace_find_stream(const struct trace *trace, uint32_t id) {
    if (trace->streams.count == 0) {
        return NULL;
    }
    return bsearch(&id, trace->streams.items, trace->streams.count, sizeof *trace->streams.items,
                   compare_stream_id);
}
