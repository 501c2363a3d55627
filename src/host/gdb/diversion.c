/* Tells a function call, which runs in a throwaway copy, from an attempt to change the replay.
 *
 * The protocol has no packet for a call. gdb saves $_siginfo, builds a frame below the stack pointer, sets
 * registers and resumes; afterwards it puts the registers back. The copy outlives the call, because the rest
 * of the expression may read what it returned. */
#include "host/gdb/session.h"

void diversion_refuse(struct session *session, const char *what) {
    /* gdb shows only "Cannot access memory" for a write that fails. */
    report("cannot change %s: a replay is read-only; to try something out, call a function with `print`",
           what);
    session_refuse(session, "a replay is read-only");
}

static bool permit(struct session *session, bool looks_like_call, const char *what) {
    struct diversion *diversion = &session->diversion;
    if (diversion->is_active) {
        return true;
    }
    if (!diversion->is_expected || !looks_like_call) {
        diversion_refuse(session, what);
        return false;
    }
    diversion->is_active = timeline_divert(session->timeline);
    if (!diversion->is_active) {
        report("%s", failure_text());
        session_refuse(session, "%s", failure_text());
    }
    return diversion->is_active;
}

bool diversion_permits_memory(struct session *session, uint64_t address, size_t size) {
    struct thread_view view;
    bool is_new_frame = threads_find(session, 0, &view) && address + size <= view.registers.value[RSP] &&
                        view.registers.value[RSP] - address < MIB;
    return permit(session, is_new_frame, "memory");
}

bool diversion_permits_registers(struct session *session, const struct thread_view *before) {
    struct diversion *diversion = &session->diversion;
    if (!permit(session, true, "a register")) {
        return false;
    }
    diversion->tid = before->tid;
    VECTOR_EACH(origin, &diversion->origins) {
        if (origin->tid == before->tid) {
            return true;
        }
    }
    VECTOR_PUSH(&diversion->origins,
                (struct origin){before->tid, before->registers.value[RIP], before->registers.value[RSP]});
    return true;
}

bool diversion_is_in_call(const struct session *session) {
    VECTOR_EACH(origin, &session->diversion.origins) {
        struct thread_view view;
        if (threads_find(session, origin->tid, &view) &&
            (view.registers.value[RIP] != origin->pc || view.registers.value[RSP] != origin->stack_pointer)) {
            return true;
        }
    }
    return false;
}

bool diversion_end(struct session *session) {
    bool was_active = session->diversion.is_active;
    free(session->diversion.origins.items);
    session->diversion = (struct diversion){0};
    return !was_active || timeline_rejoin(session->timeline);
}
