#include "host/gdb/threads.h"

#include "host/gdb/reply.h"
#include "host/session/inspect.h"
#include "host/trace/thread_names.h"
#include <string.h>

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

static void add_id(const struct server *server, uint32_t tid, struct byte_buffer *text) {
    if (server->client.is_multiprocess) {
        packet_add(text, "p%x.", session_moment(server->session).pid);
    }
    packet_add(text, "%x", tid);
}

void threads_add_id(struct server *server, uint32_t tid) {
    add_id(server, tid, &server->reply);
}

/* gdb puts a name into every report of a stop, so one that only repeats the executable's is left out. */
void threads_describe(struct server *server, struct byte_buffer *document) {
    const struct moment moment = session_moment(server->session);
    char *usual = heap_format("%s", thread_names_default(server->trace, moment.pid, moment.event));
    struct thread_view view;
    packet_add(document, "<threads>");
    for (size_t index = 0; !server->client.has_finished && session_thread_at(server->session, index, &view);
         index++) {
        char *name = heap_format("%s", trace_thread_name(server->trace, moment.pid, view.tid, moment.event));
        packet_add(document, "<thread id=\"");
        add_id(server, view.tid, document);
        if (strcmp(name, usual) != 0) {
            packet_add(document, "\" name=\"");
            packet_add_xml_text(document, text_make_printable(name));
        }
        packet_add(document, "\"/>");
        free(name);
    }
    packet_add(document, "</threads>");
    free(usual);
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
