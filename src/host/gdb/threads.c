#include "host/gdb/session.h"

bool threads_find(const struct session *session, uint32_t tid, struct thread_view *view) {
    const struct client *client = &session->client;
    tid = tid != 0 ? tid : client->general_tid;
    tid = tid != 0 ? tid : debuggee_moment(session->debuggee).tid;
    if (client->ghost == NULL || client->ghost->tid != tid) {
        return timeline_find_thread(session->timeline, tid, view);
    }
    *view = *client->ghost;
    return true;
}

void threads_add_id(struct session *session, uint32_t tid) {
    if (session->client.is_multiprocess) {
        packet_add(&session->reply, "p%x.", debuggee_moment(session->debuggee).pid);
    }
    packet_add(&session->reply, "%x", tid);
}

static void confirm_thread(struct session *session, uint32_t tid) {
    struct thread_view view;
    if (tid != 0 && !threads_find(session, tid, &view)) {
        session_refuse(session, "there is no thread %u at this moment", tid);
    } else {
        session_ok(session);
    }
}

/* gdb ignores a refusal, so the choice is kept, and what it then asks about that thread fails too. */
void handle_select_thread(struct session *session, struct cursor *packet) {
    bool is_for_resuming = cursor_skip(packet, "c");
    if (!is_for_resuming) {
        cursor_expect(packet, "g");
    }
    uint32_t tid = cursor_thread(packet);
    if (cursor_finish(packet)) {
        confirm_thread(session, tid);
        *(is_for_resuming ? &session->client.resumed_tid : &session->client.general_tid) = tid;
    }
}

void handle_thread_alive(struct session *session, struct cursor *packet) {
    uint32_t tid = cursor_thread(packet);
    if (cursor_finish(packet)) {
        confirm_thread(session, tid);
    }
}

void handle_current_thread(struct session *session, struct cursor *packet) {
    struct thread_view view;
    if (cursor_finish(packet)) {
        packet_add(&session->reply, "QC");
        threads_add_id(session,
                       threads_find(session, 0, &view) ? view.tid : debuggee_moment(session->debuggee).tid);
    }
}

void handle_list_threads(struct session *session, struct cursor *packet) {
    struct thread_view view;
    if (!cursor_finish(packet)) {
        return;
    }
    if (session->client.has_finished) {
        packet_add(&session->reply, "l");
        return;
    }
    for (size_t index = 0; debuggee_thread(session->debuggee, index, &view); index++) {
        packet_add(&session->reply, index == 0 ? "m" : ",");
        threads_add_id(session, view.tid);
    }
}
