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

static void add_id(const struct server *server, uint32_t pid, uint32_t tid, struct byte_buffer *text) {
    if (server->client.is_multiprocess) {
        packet_add(text, "p%x.", pid);
    }
    packet_add(text, "%x", tid);
}

void threads_add_id(struct server *server, uint32_t tid) {
    add_id(server, session_moment(server->session).pid, tid, &server->reply);
}

uint32_t threads_waiting_owner(const struct server *server, uint32_t tid) {
    VECTOR_EACH(process, &server->client.waiting) {
        VECTOR_EACH(own, &process->tids) {
            if (*own == tid) {
                return process->at.pid;
            }
        }
    }
    return 0;
}

typedef void thread_lister(struct server *server, struct moment_name at, uint32_t tid,
                           struct byte_buffer *text);

static void list_threads(struct server *server, thread_lister *add, struct byte_buffer *text) {
    struct thread_view view;
    for (size_t index = 0; !server->client.has_finished && session_thread_at(server->session, index, &view);
         index++) {
        add(server, moment_name_of(session_moment(server->session)), view.tid, text);
    }
    VECTOR_EACH(process, &server->client.waiting) {
        VECTOR_EACH(tid, &process->tids) {
            add(server, process->at, *tid, text);
        }
    }
}

/* gdb puts a name into every report of a stop, so one that only repeats the executable's is left out. */
static void describe_thread(struct server *server, struct moment_name at, uint32_t tid,
                            struct byte_buffer *document) {
    char *name = heap_format("%s", trace_thread_name(server->trace, at.pid, tid, at.event));
    packet_add(document, "<thread id=\"");
    add_id(server, at.pid, tid, document);
    if (strcmp(name, thread_names_default(server->trace, at.pid, at.event)) != 0) {
        packet_add(document, "\" name=\"");
        packet_add_xml_text(document, text_make_printable(name));
    }
    packet_add(document, "\"/>");
    free(name);
}

void threads_describe(struct server *server, struct byte_buffer *document) {
    packet_add(document, "<threads>");
    list_threads(server, describe_thread, document);
    packet_add(document, "</threads>");
}

static void confirm_thread(struct server *server, uint32_t tid) {
    struct thread_view view;
    if (tid != 0 && !threads_find(server, tid, &view) && threads_waiting_owner(server, tid) == 0) {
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
    const uint32_t pid = cursor_peek_process(*packet);
    uint32_t tid = cursor_thread(packet);
    if (cursor_finish(packet)) {
        confirm_thread(server, tid);
        *(is_for_resuming ? &server->client.resumed_tid : &server->client.general_tid) = tid;
        server->client.addressed_pid = is_for_resuming ? server->client.addressed_pid : pid;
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

static void add_to_list(struct server *server, struct moment_name at, uint32_t tid,
                        struct byte_buffer *list) {
    packet_add(list, list->count == 0 ? "m" : ",");
    add_id(server, at.pid, tid, list);
}

void handle_list_threads(struct server *server, struct cursor *packet) {
    if (cursor_finish(packet)) {
        list_threads(server, add_to_list, &server->reply);
        packet_add(&server->reply, "%s", server->reply.count == 0 ? "l" : "");
    }
}
