#include "host/trace/failed_process.h"

#include "host/trace/stream_reader.h"

#include <signal.h>
#include <string.h>

struct ending {
    uint64_t event; /* 0 if it has none */
    siginfo_t signal;
};

static const struct trace_stream *last_stream_of(const struct trace *trace,
                                                 const struct trace_process *process) {
    uint64_t reborn = UINT64_MAX;
    for (const struct trace_process *later = process + 1;
         later < trace->processes.items + trace->processes.count; later++) {
        reborn = later->pid == process->pid ? min_u64(reborn, later->born_after) : reborn;
    }
    const struct trace_stream *last = trace_find_stream(trace, process->stream);
    VECTOR_EACH(stream, &trace->streams) {
        const bool is_own =
            stream->image != NULL && stream->image->pid == process->pid && stream->id >= process->stream;
        last = is_own && stream->first_event < reborn ? stream : last;
    }
    return last;
}

/* A segment begins with a whole event, so only the last need be read. */
static struct ending ending_of(struct trace *trace, const struct trace_process *process) {
    struct ending ending = {0};
    const struct trace_stream *stream = last_stream_of(trace, process);
    for (size_t first = stream == NULL ? 0 : stream->chunk_count; first > 0 && ending.event == 0;) {
        for (first--; first > 0 && stream->chunks[first - 1].segment == stream->chunks[first].segment;) {
            first--;
        }
        struct stream_reader reader = stream_reader_open(trace, stream);
        reader.offset = stream->chunks[first].stream_offset;
        for (const struct event_record *event; stream_reader_peek(&reader, &event) && event != NULL;
             stream_reader_advance(&reader)) {
            const struct signal_record *signal = event_find(event, RECORD_SIGNAL);
            ending.event = event->pid == process->pid ? event->number : ending.event;
            if (event->pid == process->pid && signal != NULL) {
                memcpy(&ending.signal, signal->info, sizeof ending.signal);
            }
        }
        stream_reader_rest(&reader);
    }
    return ending;
}

static bool is_routine(const struct trace *trace, const struct trace_process *process,
                       const siginfo_t *signal) {
    bool is_sent_by_other = false;
    VECTOR_EACH(other, &trace->processes) {
        is_sent_by_other |=
            other != process && signal->si_code <= 0 && other->pid == (uint32_t)signal->si_pid;
    }
    return process->status == -SIGPIPE || process->status == -SIGKILL || is_sent_by_other;
}

static struct failed_process first_killed(struct trace *trace) {
    struct failed_process found = {.sign = FAILED_BY_SIGNAL};
    bool is_found_routine = true;
    VECTOR_EACH(process, &trace->processes) {
        const struct ending ending =
            process->has_status && process->status < 0 ? ending_of(trace, process) : (struct ending){0};
        if (ending.event == 0) {
            continue;
        }
        const bool routine = is_routine(trace, process, &ending.signal);
        if (found.process == NULL ||
            (routine == is_found_routine ? ending.event < found.last_event : !routine)) {
            found = (struct failed_process){process, FAILED_BY_SIGNAL, ending.event};
            is_found_routine = routine;
        }
    }
    return found;
}

/* Its forebears only wait for it. */
static struct failed_process youngest_survivor(struct trace *trace) {
    struct failed_process found = {.sign = FAILED_BY_HANGING};
    for (size_t index = trace->processes.count; index-- > 0 && found.process == NULL;) {
        const struct trace_process *process = &trace->processes.items[index];
        found.last_event = process->has_status ? 0 : ending_of(trace, process).event;
        found.process = found.last_event != 0 ? process : NULL;
    }
    return found;
}

struct failed_process failed_process_find(struct trace *trace) {
    struct failed_process found = first_killed(trace);
    if (found.process == NULL && trace->has_seed && trace->processes.count > 0 &&
        !trace->processes.items->has_status) {
        found = youngest_survivor(trace);
    }
    VECTOR_EACH(process, &trace->processes) {
        if (found.process == NULL && last_stream_of(trace, process) != NULL) {
            found = (struct failed_process){process, FAILED_OR_NOT, 0};
        }
    }
    return found;
}
