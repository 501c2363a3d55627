#include "host/gdb/stops.h"

#include "host/gdb/reply.h"
#include "host/gdb/signal_numbers.h"
#include "host/gdb/threads.h"
#include "host/gdb/trap_packets.h"
#include "host/session/inspect.h"

/* The thread must exist, so one that does not gives way to the one that runs next. */
static void begin_stop(struct server *server, uint32_t tid, int signal_number, struct thread_view *view) {
    static const unsigned expedited[] = {GDB_RBP, GDB_RSP, GDB_RIP};
    if (!threads_find(server, tid, view) &&
        !threads_find(server, session_moment(server->session).tid, view) &&
        !session_thread_at(server->session, 0, view)) {
        *view = (struct thread_view){.tid = tid};
    }
    server->client.general_tid = view->tid;
    packet_add(&server->reply, "T%02xthread:", gdb_signal_number(signal_number));
    threads_add_id(server, view->tid);
    packet_add(&server->reply, ";");
    for (size_t index = 0; index < COUNT_OF(expedited); index++) {
        uint8_t bytes[sizeof(uint64_t)];
        register_read(&server->registers.registers.items[expedited[index]], view, bytes);
        packet_add(&server->reply, "%02x:", expedited[index]);
        packet_add_hex(&server->reply, bytes, sizeof bytes);
        packet_add(&server->reply, ";");
    }
}

static void remember(struct server *server) {
    server->client.last_stop.count = 0;
    byte_buffer_append(&server->client.last_stop, server->reply.items, server->reply.count);
}

void stops_report_plain(struct server *server, uint32_t tid, int signal_number) {
    struct thread_view view;
    begin_stop(server, tid, signal_number, &view);
    remember(server);
}

/* A client takes its breakpoints to be gone with the old program, and does not remove them. */
static void add_exec(struct server *server) {
    uint32_t executable = session_image(server->session)->executable;
    server->client.libraries.count = 0;
    free(server->client.executable);
    server->client.executable = server_local_executable(server);
    if (server->client.follows_exec) {
        char *path = server_client_path(server, executable, NULL);
        packet_add(&server->reply, "exec:");
        packet_add_hex(&server->reply, path, strlen(path));
        packet_add(&server->reply, ";");
        free(path);
        trap_set_clear(&server->client.traps);
    }
}

static int signal_for(const struct run_result *result, bool is_reverse) {
    switch (result->reason) {
    case STOPPED_BY_FAILURE:
        return 0;
    case STOPPED_BEFORE_SIGNAL:
        return result->signal.si_signo;
    case STOPPED_AT_END:
        return is_reverse ? 0 : SIGKILL;
    case STOPPED_BY_REQUEST:
        return SIGINT;
    default:
        return SIGTRAP;
    }
}

void stops_report(struct server *server, const struct run_result *result, bool is_reverse) {
    static const char *const watch_names[] = {
        [WATCH_CHANGE] = "watch", [WATCH_READ] = "rwatch", [WATCH_ACCESS] = "awatch"};
    if (result->reason == STOPPED_BY_FAILURE) {
        reply_say(server, failure_text());
    }
    struct thread_view view;
    begin_stop(server, result->tid, signal_for(result, is_reverse), &view);
    const char *breakpoint = trap_packets_break_reason(&server->client.traps, view.registers.value[RIP]);
    if (result->reason == STOPPED_AFTER_EXEC) {
        add_exec(server);
    } else if (result->reason == STOPPED_BY_WATCHPOINT) {
        packet_add(&server->reply, "%s:%lx;", watch_names[result->watch_kind], result->watch_address);
    } else if (result->reason == STOPPED_AT_BREAKPOINT && breakpoint != NULL &&
               server->client.knows_break_reasons) {
        packet_add(&server->reply, "%s:;", breakpoint);
    } else if (result->reason == STOPPED_AT_END && is_reverse) {
        packet_add(&server->reply, "replaylog:begin;");
    }
    remember(server);
}

void stops_report_exit(struct server *server) {
    uint32_t pid = session_moment(server->session).pid;
    int status = session_exit_status(server->session);
    if (status >= 0) {
        packet_add(&server->reply, "W%02x", (unsigned)status & 0xff);
    } else {
        packet_add(&server->reply, "X%02x", gdb_signal_number(-status));
    }
    if (server->client.is_multiprocess) {
        packet_add(&server->reply, ";process:%x", pid);
    }
    server->client.has_finished = true;
    remember(server);
}

void handle_last_stop(struct server *server, struct cursor *packet) {
    if (!cursor_finish(packet)) {
        return;
    }
    if (server->client.last_stop.count == 0) {
        stops_report_plain(server, session_moment(server->session).tid, SIGTRAP);
    } else {
        byte_buffer_append(&server->reply, server->client.last_stop.items, server->client.last_stop.count);
    }
}
