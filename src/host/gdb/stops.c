#include "host/gdb/stops.h"

#include "host/gdb/inferiors.h"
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
    server->client.addressed_pid = 0;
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

static void add_caught(struct server *server, struct caught caught, uint32_t tid) {
    if (caught.kind == CAUGHT_ENTRY || caught.kind == CAUGHT_RETURN) {
        packet_add(&server->reply, "syscall_%s:%x;", caught.kind == CAUGHT_ENTRY ? "entry" : "return",
                   caught.syscall & ~LEGACY_SYSCALL_BIT);
    } else if (inferiors_find_waiting(server, caught.child) == NULL) {
        inferiors_add_child(server, caught);
        server->client.history.vforking_tid = caught.kind == CAUGHT_VFORK ? tid : 0;
        packet_add(&server->reply, "%s:p%x.%x;", caught.kind == CAUGHT_VFORK ? "vfork" : "fork", caught.child,
                   caught.child);
    }
}

/* The child has had its turn already, since a vfork is reported as it returns. */
void stops_report_vfork_done(struct server *server) {
    struct thread_view view;
    begin_stop(server, server->client.history.vforking_tid, SIGTRAP, &view);
    server->client.history.vforking_tid = 0;
    packet_add(&server->reply, "vforkdone:;");
    remember(server);
}

void stops_name_writer(struct server *server, struct foreign_writer writer) {
    server->client.writer = writer;
    if (writer.pid != 0) {
        char *text = heap_format("process %u wrote this through shared memory, in thread %u and before its "
                                 "event %lu; `seek-writer` goes to that instruction",
                                 writer.pid, writer.tid, writer.event);
        reply_say(server, text);
        free(text);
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
    } else if (result->reason == STOPPED_BY_WATCHPOINT && result->caught.kind == CAUGHT_NOTHING) {
        stops_name_writer(server, result->writer);
    }
    struct thread_view view;
    begin_stop(server, result->tid, signal_for(result, is_reverse), &view);
    const char *breakpoint = trap_packets_break_reason(&server->client.traps, view.registers.value[RIP]);
    const bool is_trap = result->reason == STOPPED_AT_BREAKPOINT || result->reason == STOPPED_BY_WATCHPOINT;
    if (result->reason == STOPPED_AFTER_EXEC) {
        add_exec(server);
    } else if (is_trap && result->caught.kind != CAUGHT_NOTHING) {
        add_caught(server, result->caught, view.tid);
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

int stops_fatal_signal(struct server *server) {
    struct thread_view view;
    const bool is_dying = server->client.history.has_seen_end &&
                          session_find_thread(server->session, session_moment(server->session).tid, &view) &&
                          view.signal.si_signo == -session_exit_status(server->session);
    return is_dying ? view.signal.si_signo : 0;
}

void handle_last_stop(struct server *server, struct cursor *packet) {
    if (!cursor_finish(packet)) {
        return;
    }
    if (server->client.last_stop.count == 0) {
        const int fatal = stops_fatal_signal(server);
        stops_report_plain(server, session_moment(server->session).tid, fatal != 0 ? fatal : SIGTRAP);
    } else {
        byte_buffer_append(&server->reply, server->client.last_stop.items, server->client.last_stop.count);
    }
}
