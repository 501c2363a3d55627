/* A view is a stretch of a trace that begins at some epoch's snapshots, as if the segments before had been
 * dropped. It is a trace like any other, whose files, streams and events keep their numbers. A replay of it
 * counts time and ticks from the snapshots.
 *
 * A segment is named by its index in `segments` of the whole trace. An address space begins with its first
 * snapshot in the view, which is in a later segment if it was idle in the first. Its first step restates it
 * as it was just after its last event before the view. So the views between neighbouring starts share out
 * every step of the trace, and each adds only those first steps. */
#pragma once

#include "host/trace/contents.h"

#define TRACE_TO_ITS_END SIZE_MAX

/* A segment at which a view can begin. */
struct view_start {
    size_t segment;
    uint64_t first_event; /* no event of the view has a lower number, though some before it may have higher */
};

struct view_starts {
    struct view_start *items; /* the caller's to free */
    size_t count;
    size_t capacity;
};

/* In rising order. It leaves out the trace's own beginning, and any segment for which a snapshot was lost. A
 * trace in format 1 has none. */
struct view_starts trace_view_starts(const struct trace *whole);

/* The segments from `first` up to, and not including, `end`. Each is one of the starts; or `first` is 0, or
 * `end` is TRACE_TO_ITS_END. This reads no file, and may be done in a forked child. The view is closed with
 * trace_close, before the whole trace is. */
struct trace *trace_open_view(const struct trace *whole, size_t first, size_t end);

/* Gives the number and time of the last event that a process had before its stream's first snapshot from a
 * segment on. A replay of the view has them in its first moment. The number is 0 if there is no such
 * snapshot. */
bool trace_event_before_segment(struct trace *whole, uint32_t stream, uint32_t pid, size_t segment,
                                struct event_record *last);
