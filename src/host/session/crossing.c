#include "host/session/crossing.h"

#include "host/base/report.h"
#include "host/session/inspect.h"
#include "host/session/seek.h"
#include "host/session/state.h"
#include "host/trace/stream_reader.h"

bool session_is_after_exec(const struct session *session) {
    const struct moment now = debuggee_moment(session->debuggee);
    return now.time == now.image_start && now.time > 1;
}

struct run_result session_go_before_exec(struct session *session) {
    struct run_result result =
        session_seek(session, (struct goal){.kind = GOAL_TIME, .number = session_moment(session).time - 1});
    /* The next event is the new program's, whose thread has the process's id whichever one made the call. */
    struct thread_view view;
    uint64_t latest = 0;
    for (size_t index = 0; session_thread_at(session, index, &view); index++) {
        if (view.previous_instruction != TIME_NEVER && view.previous_instruction >= latest) {
            latest = view.previous_instruction;
            result.tid = view.tid;
        }
    }
    return result;
}

/* A child of vfork begins in the middle of its parent's stream. Returns 0 if it has no event. */
static uint64_t first_event_of(struct trace *trace, const struct trace_process *process) {
    const struct trace_stream *stream = trace_find_stream(
        trace, process->stream == 0 && process->first_image != NULL ? process->first_image->stream
                                                                    : process->stream);
    if (stream == NULL) {
        return 0;
    }
    struct stream_reader reader = stream_reader_open(trace, stream);
    const struct event_record *event;
    uint64_t number = 0;
    for (; number == 0 && stream_reader_peek(&reader, &event) && event != NULL;
         stream_reader_advance(&reader)) {
        number = event->pid == process->pid && event->number > process->born_after ? event->number : 0;
    }
    stream_reader_rest(&reader);
    return number;
}

static struct run_result go_to(struct session *session, uint32_t pid, uint64_t event) {
    return session_seek(session, (struct goal){.kind = GOAL_MOMENT, .moment = {pid, event, 0}});
}

struct run_result session_go_to_birth(struct session *session, uint32_t pid, uint64_t event) {
    const struct trace_process *child = NULL;
    VECTOR_EACH(process, &session->trace->processes) {
        child = process->pid == pid && process->born_after < event ? process : child;
    }
    const uint64_t first = child == NULL ? 0 : first_event_of(session->trace, child);
    if (first == 0) {
        failure_note("the trace has no events of process %u; `reprise ps` lists the others", pid);
        return (struct run_result){.reason = STOPPED_AT_END};
    }
    return go_to(session, pid, first);
}

/* An exit is never completed, so the end of its process stands for the moment after it. */
struct run_result session_go_to_any_event(struct session *session, uint64_t event) {
    struct start start;
    const bool exists = event != 0 && event <= session->trace->last_event;
    if (exists && session->trace->processes.count > 1 &&
        start_find(session->trace, &(struct start_request){.event = event}, &start) == START_FOUND) {
        const uint32_t pid = start.debuggee.process->pid;
        const struct run_result result = go_to(session, pid, event);
        if (result.reason != STOPPED_AT_END || session_moment(session).pid != pid) {
            return result;
        }
    }
    struct run_result result = session_seek(session, (struct goal){.kind = GOAL_EVENT, .number = event});
    result.reason = exists && result.reason == STOPPED_AT_END ? STOPPED_AT_GOAL : result.reason;
    return result;
}

/* Others may have written there again by the time that the writer's event is complete. */
struct run_result session_go_to_writer(struct session *session, struct foreign_writer writer) {
    struct run_result result = go_to(session, writer.pid, writer.event);
    if (result.reason != STOPPED_AT_GOAL &&
        (result.reason != STOPPED_AT_END || session_moment(session).pid != writer.pid)) {
        return result;
    }
    do {
        result = session_go_to_last_change(session, (struct watched_value){writer.address, 1, 0});
    } while (result.reason == STOPPED_BY_WATCHPOINT && result.writer.pid != 0);
    if (result.reason == STOPPED_AT_END) {
        failure_note("process %u has no write to %#lx before event %lu", writer.pid, writer.address,
                     writer.event);
    }
    result.reason = result.reason == STOPPED_BY_WATCHPOINT ? STOPPED_AT_GOAL : result.reason;
    return result;
}
