#include "host/trace/event_merge.h"

static bool find_earliest(struct event_merge *merge, const struct event_record **earliest) {
    *earliest = NULL;
    for (size_t index = 0; index < merge->readers.count;) {
        struct stream_reader *reader = &merge->readers.items[index];
        const struct event_record *event;
        if (!stream_reader_peek(reader, &event)) {
            return false;
        }
        if (event == NULL) {
            stream_reader_rest(reader);
            VECTOR_REMOVE(&merge->readers, index);
            continue;
        }
        if (*earliest == NULL || event->number < (*earliest)->number) {
            *earliest = event;
            merge->last = reader;
        }
        index++;
    }
    return true;
}

bool event_merge_next(struct event_merge *merge, const struct event_record **event) {
    struct trace *trace = merge->trace;
    if (merge->last != NULL) {
        stream_reader_advance(merge->last);
    }
    /* The bounds on streams' first events rise with their ids. */
    for (;;) {
        merge->last = NULL;
        if (!find_earliest(merge, event)) {
            return false;
        }
        if (merge->streams_opened == trace->streams.count) {
            return true;
        }
        const struct trace_stream *next = &trace->streams.items[merge->streams_opened];
        if (*event != NULL && (*event)->number <= next->first_event) {
            return true;
        }
        VECTOR_PUSH(&merge->readers, stream_reader_open(trace, next));
        merge->streams_opened++;
    }
}

void event_merge_close(struct event_merge *merge) {
    VECTOR_EACH(reader, &merge->readers) {
        stream_reader_rest(reader);
    }
    free(merge->readers.items);
}
