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
    bool *has_forks_wanted;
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
            if (record->type == RECORD_MAP && mapping_kind_has_object(map->kind)) {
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

static bool descends_from(const struct trace *trace, const struct trace_stream *stream,
                          const struct trace_stream *ancestor) {
    while (stream != NULL && stream != ancestor) {
        stream = parent_of(trace, stream);
    }
    return stream != NULL;
}

static int compare_objects(const void *left, const void *right) {
    const struct object_use *a = left;
    const struct object_use *b = right;
    return (a->object > b->object) - (a->object < b->object);
}

/* Returns whether anything was added. */
static bool want_with_forks(const struct selection *selection, size_t index) {
    const struct trace *trace = selection->trace;
    bool is_new = false;
    if (!selection->has_forks_wanted[index]) {
        selection->has_forks_wanted[index] = true;
        VECTOR_EACH(stream, &trace->streams) {
            is_new |= descends_from(trace, stream, &trace->streams.items[index]) && want(selection, stream);
        }
    }
    return is_new;
}

/* Whoever maps a wanted object is wanted, and so are their forks, which may have inherited it. */
static void add_sharers(const struct selection *selection) {
    struct object_use *uses = selection->uses.items;
    const size_t count = selection->uses.count;
    if (count > 0) {
        qsort(uses, count, sizeof *uses, compare_objects);
    }
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t first = 0, end = 0; first < count; first = end) {
            bool is_wanted = false;
            for (; end < count && uses[end].object == uses[first].object; end++) {
                is_wanted |= selection->is_wanted[uses[end].stream];
            }
            for (size_t index = first; is_wanted && index < end; index++) {
                has_grown |= want_with_forks(selection, uses[index].stream);
            }
        }
    }
}

bool *selection_for(struct trace *trace, uint32_t pid, const struct trace_stream *first) {
    struct selection selection = {trace,
                                  heap_allocate(trace->streams.count),
                                  heap_allocate(trace->streams.count),
                                  heap_allocate(trace->streams.count),
                                  {0}};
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
    free(selection.has_forks_wanted);
    free(selection.uses.items);
    if (!is_read) {
        free(selection.is_wanted);
    }
    return is_read ? selection.is_wanted : NULL;
}
