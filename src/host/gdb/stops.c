/* Stop replies. */
#include "host/gdb/session.h"

/* The thread must exist, so one that does not gives way to the one that runs next. */
static void begin_stop(struct session *session, uint32_t tid, int signal_number, struct thread_view *view) {
    static const unsigned expedited[] = {GDB_RBP, GDB_RSP, GDB_RIP};
    if (!threads_find(session, tid, view) &&
        !threads_find(session, debuggee_moment(session->debuggee).tid, view) &&
        !debuggee_thread(session->debuggee, 0, view)) {
        *view = (struct thread_view){.tid = tid};
    }
    session->client.general_tid = view->tid;
    packet_add(&session->reply, "T%02xthread:", gdb_signal_number(signal_number));
    threads_add_id(session, view->tid);
    packet_add(&session->reply, ";");
    for (size_t index = 0; index < COUNT_OF(expedited); index++) {
        uint8_t bytes[sizeof(uint64_t)];
        register_read(&session->registers.registers.items[expedited[index]], view, bytes);
        packet_add(&session->reply, "%02x:", expedited[index]);
        packet_add_hex(&session->reply, bytes, sizeof bytes);
        packet_add(&session->reply, ";");
    }
}

static void remember(struct session *session) {
    session->client.last_stop.count = 0;
    byte_buffer_append(&session->client.last_stop, session->reply.items, session->reply.count);
}

void stops_report_plain(struct session *session, uint32_t tid, int signal_number) {
    struct thread_view view;
    begin_stop(session, tid, signal_number, &view);
    remember(session);
}

/* A client takes its breakpoints to be gone with the old program, and does not remove them. */
static void add_exec(struct session *session) {
    uint32_t executable = debuggee_image(session->debuggee)->executable;
    session->client.libraries.count = 0;
    free(session->client.executable);
    session->client.executable = files_local_path(&session->files, executable, NULL);
    if (session->client.follows_exec) {
        char *path = files_client_path(&session->files, executable, NULL);
        packet_add(&session->reply, "exec:");
        packet_add_hex(&session->reply, path, strlen(path));
        packet_add(&session->reply, ";");
        free(path);
        trap_set_clear(&session->client.traps);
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

void stops_report(struct session *session, const struct run_result *result, bool is_reverse) {
    static const char *const watch_names[] = {
        [WATCH_CHANGE] = "watch", [WATCH_READ] = "rwatch", [WATCH_ACCESS] = "awatch"};
    if (result->reason == STOPPED_BY_FAILURE) {
        session_say(session, failure_text());
    }
    struct thread_view view;
    begin_stop(session, result->tid, signal_for(result, is_reverse), &view);
    const char *breakpoint = trap_set_breakpoint_at(&session->client.traps, view.registers.value[RIP]);
    if (result->reason == STOPPED_AFTER_EXEC) {
        add_exec(session);
    } else if (result->reason == STOPPED_BY_WATCHPOINT) {
        packet_add(&session->reply, "%s:%lx;", watch_names[result->watch_kind], result->watch_address);
    } else if (result->reason == STOPPED_AT_BREAKPOINT && breakpoint != NULL &&
               session->client.knows_break_reasons) {
        packet_add(&session->reply, "%s:;", breakpoint);
    } else if (result->reason == STOPPED_AT_END && is_reverse) {
        packet_add(&session->reply, "replaylog:begin;");
    }
    remember(session);
}

void stops_report_exit(struct session *session) {
    uint32_t pid = debuggee_moment(session->debuggee).pid;
    int status = -SIGKILL;
    VECTOR_EACH(process, &session->trace->processes) {
        status = process->pid == pid && process->has_status ? process->status : status;
    }
    if (status >= 0) {
        packet_add(&session->reply, "W%02x", (unsigned)status & 0xff);
    } else {
        packet_add(&session->reply, "X%02x", gdb_signal_number(-status));
    }
    if (session->client.is_multiprocess) {
        packet_add(&session->reply, ";process:%x", pid);
    }
    session->client.has_finished = true;
    remember(session);
}

void handle_last_stop(struct session *session, struct cursor *packet) {
    if (!cursor_finish(packet)) {
        return;
    }
    if (session->client.last_stop.count == 0) {
        stops_report_plain(session, debuggee_moment(session->debuggee).tid, SIGTRAP);
    } else {
        byte_buffer_append(&session->reply, session->client.last_stop.items, session->client.last_stop.count);
    }
}
