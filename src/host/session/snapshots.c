#include "host/session/snapshots.h"

#include "host/base/report.h"
#include "host/trace/views.h"

/* A pid can be used again, after this event. */
static uint64_t end_of_pid(const struct trace *whole, const struct trace_process *own) {
    VECTOR_EACH(process, &whole->processes) {
        if (process > own && process->pid == own->pid) {
            return process->born_after;
        }
    }
    return UINT64_MAX;
}

static bool is_start(const struct view_starts *starts, size_t segment) {
    VECTOR_EACH(start, starts) {
        if (start->segment == segment) {
            return true;
        }
    }
    return false;
}

static void add_stream(struct own_snapshots *snapshots, struct trace *whole, const struct view_starts *starts,
                       const struct trace_stream *stream, const struct trace_process *process) {
    const uint64_t end = end_of_pid(whole, process);
    for (size_t index = 1; index < stream->chunk_count; index++) {
        const size_t segment = stream->chunks[index].segment;
        struct event_record last;
        if (segment != stream->chunks[index - 1].segment &&
            trace_event_before_segment(whole, stream->id, process->pid, segment, &last) &&
            last.number <= end) {
            VECTOR_PUSH(snapshots, (struct own_snapshot){segment, stream->id, last.number,
                                                         last.number != 0 && is_start(starts, segment)});
        }
    }
}

struct own_snapshots snapshots_list(struct trace *whole, const struct debuggee_options *options) {
    struct own_snapshots snapshots = {0};
    struct view_starts starts = trace_view_starts(whole);
    const struct trace_stream *first = starts.count == 0 ? NULL : debuggee_first_stream(whole, options);
    VECTOR_EACH(stream, &whole->streams) {
        const bool is_own_program = stream->image != NULL && stream->image->pid == options->process->pid;
        if (first != NULL && (stream == first || (stream > first && is_own_program))) {
            add_stream(&snapshots, whole, &starts, stream, options->process);
        }
    }
    free(starts.items);
    return snapshots;
}

struct own_snapshot *snapshots_find(const struct own_snapshots *snapshots, const struct trace *whole,
                                    uint64_t number) {
    VECTOR_EACH(snapshot, snapshots) {
        if (whole->segments.items[snapshot->segment].number == number) {
            return snapshot;
        }
    }
    return NULL;
}

struct own_snapshot *snapshots_before(const struct own_snapshots *snapshots, uint64_t event) {
    struct own_snapshot *last = NULL;
    VECTOR_EACH(snapshot, snapshots) {
        last = snapshot->can_begin && snapshot->event <= event ? snapshot : last;
    }
    return last;
}

struct debuggee *snapshots_open_debuggee(struct trace *view, const struct own_snapshot *snapshot,
                                         struct debuggee_options options) {
    const struct trace_stream *stream = trace_find_stream(view, snapshot->stream);
    /* A child of vfork is in the snapshots of its parent, and cannot begin there. */
    if (stream == NULL || stream->image == NULL || stream->image->pid != options.process->pid) {
        return NULL;
    }
    const struct trace_process process = {
        .pid = options.process->pid, .stream = stream->id, .first_image = stream->image};
    options.process = &process;
    struct debuggee *debuggee = debuggee_open(view, &options);
    if (debuggee != NULL && debuggee_moment(debuggee).event != snapshot->event) {
        debuggee_close(debuggee);
        return NULL;
    }
    return debuggee;
}
