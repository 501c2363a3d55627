/* Reads the events of all of a trace's streams, in the order of their numbers. */
#pragma once

#include "host/trace/stream_reader.h"

/* Begin with only `trace` set. */
struct event_merge {
    struct trace *trace;
    size_t streams_opened;
    VECTOR(struct stream_reader) readers;
    struct stream_reader *last;
};

/* Sets *event to the next, which lasts until the following call, or to NULL at the end. */
bool event_merge_next(struct event_merge *merge, const struct event_record **event);
void event_merge_close(struct event_merge *merge);
