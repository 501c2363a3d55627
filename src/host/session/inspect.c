#include "host/session/inspect.h"

#include "host/session/state.h"

struct moment session_moment(const struct session *session) {
    return debuggee_moment(session->debuggee);
}

bool session_find_thread(const struct session *session, uint32_t tid, struct thread_view *view) {
    return timeline_find_thread(session->timeline, tid, view);
}

bool session_thread_at(const struct session *session, size_t index, struct thread_view *view) {
    return debuggee_thread(session->debuggee, index, view);
}

size_t session_read(struct session *session, uint64_t address, void *bytes, size_t size) {
    return debuggee_read(session->debuggee, address, bytes, size);
}

const struct image_record *session_image(const struct session *session) {
    return debuggee_image(session->debuggee);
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
