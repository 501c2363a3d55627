#include "host/session/inspect.h"

#include "host/session/leaps.h"
#include "host/session/state.h"

struct moment session_moment(const struct session *session) {
    struct moment moment = debuggee_moment(session->debuggee);
    const uint64_t offset = leaps_time_offset(session);
    const bool is_image_recent = moment.image_start > moment.snapshot.time;
    moment.time += offset;
    moment.event_time += offset;
    moment.image_start += is_image_recent ? offset : 0;
    return moment;
}

static bool present_thread(const struct session *session, bool exists, struct thread_view *view) {
    if (exists && view->previous_instruction != TIME_NEVER) {
        view->previous_instruction += leaps_time_offset(session);
    }
    if (exists && view->began_earlier) {
        view->ticks = TIME_NEVER;
    }
    return exists;
}

bool session_find_thread(const struct session *session, uint32_t tid, struct thread_view *view) {
    return present_thread(session, timeline_find_thread(session->timeline, tid, view), view);
}

bool session_thread_at(const struct session *session, size_t index, struct thread_view *view) {
    return present_thread(session, debuggee_thread(session->debuggee, index, view), view);
}

uint64_t session_steps(const struct session *session, uint64_t *since_event) {
    *since_event = session->first_snapshot == NULL ? 0 : session->first_snapshot->event;
    return debuggee_moment(session->debuggee).time - (session->first_snapshot != NULL);
}

size_t session_read(struct session *session, uint64_t address, void *bytes, size_t size) {
    return debuggee_read(session->debuggee, address, bytes, size);
}

const struct image_record *session_image(const struct session *session) {
    /* A snapshot has an image of its own, which stands for the exec that the whole trace has. */
    const struct image_record *image = debuggee_image(session->debuggee);
    const struct trace_stream *stream =
        session->view == NULL ? NULL : trace_find_stream(session->trace, image->stream);
    while (stream != NULL && stream->image == NULL) {
        stream = trace_find_stream(session->trace, stream->forked_from);
    }
    return stream != NULL ? stream->image : image;
}

static size_t read_for_symbols(void *session, uint64_t address, void *bytes, size_t size) {
    return session_read(session, address, bytes, size);
}

const struct program *session_program(struct session *session) {
    session->program = (struct program){.read = read_for_symbols,
                                        .context = session,
                                        .auxiliary_vector = debuggee_auxiliary_vector(session->debuggee),
                                        .mappings = debuggee_mappings(session->debuggee)};
    return &session->program;
}

int session_exit_status(const struct session *session) {
    const uint32_t pid = session_moment(session).pid;
    int status = -SIGKILL;
    VECTOR_EACH(process, &session->trace->processes) {
        status = process->pid == pid && process->has_status ? process->status : status;
    }
    return status;
}

struct timeline_usage session_usage(struct session *session) {
    return timeline_usage(session->timeline);
}
