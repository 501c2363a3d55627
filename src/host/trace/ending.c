#include "host/trace/ending.h"

#include <signal.h>
#include <sys/syscall.h>

#include "host/trace/stream_reader.h"

static const struct trace_stream *last_stream_of(const struct trace *trace, uint32_t pid) {
    const struct trace_stream *last = NULL;
    VECTOR_EACH(stream, &trace->streams) {
        last = stream->image != NULL && stream->image->pid == pid ? stream : last;
    }
    return last;
}

/* A process that kills itself ends on an event, and nothing is lost. */
static bool is_own_kill(const struct event_record *event) {
    return event->stop == STOP_SYSCALL_ENTRY &&
           (event->syscall == SYS_kill || event->syscall == SYS_tkill || event->syscall == SYS_tgkill);
}

void ending_report_if_killed(struct trace *trace) {
    const struct trace_process *root = trace->processes.items;
    if (!trace->is_complete || trace->processes.count == 0 || !root->has_status || root->status != -SIGKILL ||
        last_stream_of(trace, root->pid) == NULL) {
        return;
    }
    struct stream_reader reader = stream_reader_open(trace, last_stream_of(trace, root->pid));
    uint64_t last = 0;
    bool is_exact = false;
    for (const struct event_record *event; stream_reader_peek(&reader, &event) && event != NULL;
         stream_reader_advance(&reader)) {
        if (event->pid == root->pid) {
            last = event->number;
            is_exact = is_own_kill(event);
        }
    }
    stream_reader_rest(&reader);
    if (!is_exact) {
        report("process %u was killed by SIGKILL, so its trace was cut short after event %lu", root->pid,
               last);
    }
}
