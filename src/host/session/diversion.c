#include "host/session/diversion.h"

#include "host/session/inspect.h"
#include "host/session/state.h"

bool session_divert(struct session *session) {
    session->diversion.is_active = session->diversion.is_active || timeline_divert(session->timeline);
    return session->diversion.is_active;
}

bool session_is_diverted(const struct session *session) {
    return session->diversion.is_active;
}

bool session_end_diversion(struct session *session) {
    bool was_active = session->diversion.is_active;
    free(session->diversion.origins.items);
    session->diversion = (struct diversion_state){0};
    return !was_active || timeline_rejoin(session->timeline);
}

static bool check_diverted(const struct session *session) {
    return session->diversion.is_active || failure("a replay is read-only");
}

bool session_write(struct session *session, uint64_t address, const void *bytes, size_t size) {
    return check_diverted(session) && debuggee_write(session->debuggee, address, bytes, size);
}

static void note_origin(struct diversion_state *diversion, const struct thread_view *view) {
    VECTOR_EACH(origin, &diversion->origins) {
        if (origin->tid == view->tid) {
            return;
        }
    }
    VECTOR_PUSH(&diversion->origins,
                (struct call_origin){view->tid, view->registers.value[RIP], view->registers.value[RSP]});
}

bool session_change_thread(struct session *session, const struct thread_view *before,
                           const struct thread_view *after) {
    if (!check_diverted(session)) {
        return false;
    }
    session->diversion.tid = before->tid;
    note_origin(&session->diversion, before);
    return debuggee_set_thread(session->debuggee, after);
}

bool session_is_in_call(const struct session *session) {
    VECTOR_EACH(origin, &session->diversion.origins) {
        struct thread_view view;
        if (session_find_thread(session, origin->tid, &view) &&
            (view.registers.value[RIP] != origin->pc || view.registers.value[RSP] != origin->stack_pointer)) {
            return true;
        }
    }
    return false;
}

uint32_t session_calling_thread(const struct session *session) {
    return session->diversion.tid;
}
