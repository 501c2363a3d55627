#include "host/why/endings.h"

#include "host/session/seek.h"
#include "host/trace/stream_reader.h"

#include <stdlib.h>
#include <string.h>

#define SIGNALS_KEPT 256

static void note_signal(struct process_ending *ending, const struct event_record *event) {
    const struct signal_record *signal = event_find(event, RECORD_SIGNAL);
    if (signal == NULL) {
        return;
    }
    if (ending->signals.count == 2 * SIGNALS_KEPT) {
        memcpy(ending->signals.items, ending->signals.items + SIGNALS_KEPT,
               SIGNALS_KEPT * sizeof *ending->signals.items);
        ending->signals.count = SIGNALS_KEPT;
    }
    struct noted_event noted = {.event = *event};
    memcpy(&noted.signal, signal->info, sizeof noted.signal);
    VECTOR_PUSH(&ending->signals, noted);
}

static void note_thread(struct process_ending *ending, const struct event_record *event) {
    if (event_restates(event)) {
        return;
    }
    for (size_t index = ending->threads.count; index-- > 0;) {
        if (ending->threads.items[index].tid == event->tid) {
            ending->threads.items[index] = *event;
            return;
        }
    }
    VECTOR_PUSH(&ending->threads, *event);
}

bool ending_read(struct process_ending *ending, struct trace *trace, const struct trace_process *process,
                 uint64_t limit) {
    const struct trace_stream *stream = process_last_stream(trace, process);
    *ending = (struct process_ending){0};
    if (stream == NULL) {
        return true;
    }
    struct stream_reader reader = stream_reader_open(trace, stream);
    const struct event_record *event;
    bool is_sound;
    for (; (is_sound = stream_reader_peek(&reader, &event)) && event != NULL && ending->next.number == 0;
         stream_reader_advance(&reader)) {
        if (event->pid == process->pid && event->number >= limit) {
            ending->next = *event;
        } else if (event->pid == process->pid) {
            note_signal(ending, event);
            note_thread(ending, event);
            ending->last_event = event->number;
        }
    }
    stream_reader_rest(&reader);
    return is_sound;
}

void ending_free(struct process_ending *ending) {
    free(ending->signals.items);
    free(ending->threads.items);
}

bool ending_go_before(struct visit *visit, const struct trace_process *process,
                      const struct event_record *event) {
    if (event->number == failed_process_last_event(visit->inquiry->trace, process)) {
        return visit_move_to_end(visit, process, event->tid);
    }
    if (!visit_move(visit, (struct moment_name){event->pid, event->number, 0}, event->tid)) {
        return false;
    }
    const struct goal goal = {GOAL_TIME, event->tid, .number = session_moment(visit->session).time - 1};
    return session_seek(visit->session, goal).reason == STOPPED_AT_GOAL
               ? visit_look(visit, event->tid)
               : inquiry_fail(visit->inquiry, INQUIRY_BAD_TRACE);
}
