#include "host/replay/selection.h"

#include "host/trace/stream_reader.h"

struct object_use {
    size_t stream; /* an index */
    uint32_t object;
};

struct selection {
    struct trace *trace;
    bool *is_wanted;
    bool *is_scanned;
    VECTOR(struct object_use) uses;
};

static const struct trace_stream *parent_of(const struct trace *trace, const struct trace_stream *stream) {
    return trace_find_stream(trace, stream->forked_from);
}

/* Returns whether anything was added. */
static bool want(const struct selection *selection, const struct trace_stream *stream) {
    bool is_new = false;
    for (; stream != NULL; stream = parent_of(selection->trace, stream)) {
        bool *flag = &selection->is_wanted[stream - selection->trace->streams.items];
        is_new |= !*flag;
        *flag = true;
    }
    return is_new;
}

static bool scan(struct selection *selection, size_t index) {
    struct stream_reader reader =
        stream_reader_open(selection->trace, &selection->trace->streams.items[index]);
    const struct event_record *event;
    bool is_read;
    selection->is_scanned[index] = true;
    for (; (is_read = stream_reader_peek(&reader, &event)) && event != NULL; stream_reader_advance(&reader)) {
        FOR_EACH_RECORD(record, event) {
            const struct map_record *map = (const void *)record;
            if (record->type == RECORD_MAP && map->kind == MAPPING_OBJECT) {
                VECTOR_PUSH(&selection->uses, (struct object_use){index, map->id});
            }
        }
    }
    stream_reader_rest(&reader);
    return is_read;
}

static bool scan_all(struct selection *selection, bool only_wanted) {
    for (size_t index = 0; index < selection->trace->streams.count; index++) {
        if (!selection->is_scanned[index] && (selection->is_wanted[index] || !only_wanted) &&
            !scan(selection, index)) {
            return false;
        }
    }
    return true;
}

static bool is_object_wanted(const struct selection *selection, uint32_t object) {
    VECTOR_EACH(use, &selection->uses) {
        if (use->object == object && selection->is_wanted[use->stream]) {
            return true;
        }
    }
    return false;
}

static bool descends_from(const struct trace *trace, const struct trace_stream *stream,
                          const struct trace_stream *ancestor) {
    while (stream != NULL && stream != ancestor) {
        stream = parent_of(trace, stream);
    }
    return stream != NULL;
}

/* Whoever maps a wanted object is wanted, and so are their forks, which may have inherited it. */
static void add_sharers(const struct selection *selection) {
    const struct trace *trace = selection->trace;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        VECTOR_EACH(use, &selection->uses) {
            if (!is_object_wanted(selection, use->object)) {
                continue;
            }
            VECTOR_EACH(stream, &trace->streams) {
                has_grown |= descends_from(trace, stream, &trace->streams.items[use->stream]) &&
                             want(selection, stream);
            }
        }
    }
}

bool *selection_for(struct trace *trace, uint32_t pid, const struct trace_stream *first) {
    struct selection selection = {
        trace, heap_allocate(trace->streams.count), heap_allocate(trace->streams.count), {0}};
    want(&selection, first);
    VECTOR_EACH(stream, &trace->streams) {
        if (stream > first && stream->image != NULL && stream->image->pid == pid) {
            want(&selection, stream);
        }
    }
    /* Usually they share nothing, and the rest of the trace need not be read. */
    bool is_read = memchr(selection.is_wanted, false, trace->streams.count) == NULL ||
                   (scan_all(&selection, true) && (selection.uses.count == 0 || scan_all(&selection, false)));
    add_sharers(&selection);
    free(selection.is_scanned);
    free(selection.uses.items);
    if (!is_read) {
        free(selection.is_wanted);
    }
    return is_read ? selection.is_wanted : NULL;
}
