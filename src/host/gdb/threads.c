#include "host/gdb/threads.h"

#include "host/gdb/reply.h"
#include "host/session/inspect.h"

bool threads_find(const struct server *server, uint32_t tid, struct thread_view *view) {
    const struct client *client = &server->client;
    tid = tid != 0 ? tid : client->general_tid;
    tid = tid != 0 ? tid : session_moment(server->session).tid;
    if (client->pretended_thread == NULL || client->pretended_thread->tid != tid) {
        return session_find_thread(server->session, tid, view);
    }
    *view = *client->pretended_thread;
    return true;
}

void threads_pretend(struct server *server, const struct thread_view *view) {
    free(server->client.pretended_thread);
    server->client.pretended_thread = view != NULL ? heap_copy(view, sizeof *view) : NULL;
}

void threads_add_id(struct server *server, uint32_t tid) {
    if (server->client.is_multiprocess) {
        packet_add(&server->reply, "p%x.", session_moment(server->session).pid);
    }
    packet_add(&server->reply, "%x", tid);
}

static void confirm_thread(struct server *server, uint32_t tid) {
    struct thread_view view;
    if (tid != 0 && !threads_find(server, tid, &view)) {
        reply_refuse(server, "there is no thread %u at this moment", tid);
    } else {
        reply_ok(server);
    }
}

/* gdb ignores a refusal, so the choice is kept, and what it then asks about that thread fails too. */
void handle_select_thread(struct server *server, struct cursor *packet) {
    bool is_for_resuming = cursor_skip(packet, "c");
    if (!is_for_resuming) {
        cursor_expect(packet, "g");
    }
    uint32_t tid = cursor_thread(packet);
    if (cursor_finish(packet)) {
        confirm_thread(server, tid);
        *(is_for_resuming ? &server->client.resumed_tid : &server->client.general_tid) = tid;
    }
}

void handle_thread_alive(struct server *server, struct cursor *packet) {
    uint32_t tid = cursor_thread(packet);
    if (cursor_finish(packet)) {
        confirm_thread(server, tid);
    }
}

void handle_current_thread(struct server *server, struct cursor *packet) {
    struct thread_view view;
    if (cursor_finish(packet)) {
        packet_add(&server->reply, "QC");
        threads_add_id(server,
                       threads_find(server, 0, &view) ? view.tid : session_moment(server->session).tid);
    }
}

void handle_list_threads(struct server *server, struct cursor *packet) {
    struct thread_view view;
    if (!cursor_finish(packet)) {
        return;
    }
    if (server->client.has_finished) {
        packet_add(&server->reply, "l");
        return;
    }
    for (size_t index = 0; session_thread_at(server->session, index, &view); index++) {
        packet_add(&server->reply, index == 0 ? "m" : ",");
        threads_add_id(server, view.tid);
    }
}
