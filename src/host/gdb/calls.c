#include "host/gdb/calls.h"

#include "host/gdb/reply.h"
#include "host/gdb/threads.h"
#include "host/session/diversion.h"

/* A write further below the stack pointer than this is not taken for a new frame. */
#define LARGEST_FRAME MIB

void calls_refuse_change(struct server *server, const char *what) {
    /* gdb shows only "Cannot access memory" for a write that fails. */
    report("cannot change %s: a replay is read-only; to try something out, call a function with `print`",
           what);
    reply_refuse(server, "a replay is read-only");
}

static bool permit(struct server *server, bool looks_like_call, const char *what) {
    if (session_is_diverted(server->session)) {
        return true;
    }
    if (!server->client.expects_call || !looks_like_call) {
        calls_refuse_change(server, what);
        return false;
    }
    if (!session_divert(server->session)) {
        report("%s", failure_text());
        reply_failure(server);
        return false;
    }
    return true;
}

bool calls_permit_memory(struct server *server, uint64_t address, size_t size) {
    struct thread_view view;
    bool is_new_frame = threads_find(server, 0, &view) && address + size <= view.registers.value[RSP] &&
                        view.registers.value[RSP] - address < LARGEST_FRAME;
    return permit(server, is_new_frame, "memory");
}

bool calls_permit_registers(struct server *server) {
    return permit(server, true, "a register");
}

bool calls_end(struct server *server) {
    server->client.expects_call = false;
    return session_end_diversion(server->session);
}
