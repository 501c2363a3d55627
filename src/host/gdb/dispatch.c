#include "host/gdb/dispatch.h"

#include "host/gdb/access.h"
#include "host/gdb/calls.h"
#include "host/gdb/commands.h"
#include "host/gdb/file_service.h"
#include "host/gdb/inferiors.h"
#include "host/gdb/libraries.h"
#include "host/gdb/line_steps.h"
#include "host/gdb/lldb.h"
#include "host/gdb/reply.h"
#include "host/gdb/restart.h"
#include "host/gdb/resume.h"
#include "host/gdb/signal_numbers.h"
#include "host/gdb/stops.h"
#include "host/gdb/threads.h"
#include "host/gdb/transfer.h"
#include "host/gdb/trap_packets.h"
#include "host/session/movement.h"

#define SHOWN_PACKET_BYTES 40

static void handle_supported(struct server *server, struct cursor *packet) {
    struct client *client = &server->client;
    int fork_kinds = 0;
    for (cursor_skip(packet, ":"); cursor_has_more(packet);) {
        struct cursor feature = cursor_field(packet, ';');
        client->is_multiprocess |= cursor_equals(feature, "multiprocess+");
        client->follows_exec |= cursor_equals(feature, "exec-events+");
        fork_kinds += cursor_equals(feature, "fork-events+") || cursor_equals(feature, "vfork-events+");
        client->knows_break_reasons |= cursor_equals(feature, "swbreak+");
        client->reads_xml |= cursor_skip(&feature, "xmlRegisters=");
    }
    client->follows_forks = fork_kinds == 2 && client->follows_exec && client->is_multiprocess; /* only gdb */
    packet_add(&server->reply,
               "PacketSize=%lx;QStartNoAckMode+;QPassSignals+;QCatchSyscalls+;ConditionalBreakpoints+;"
               "ReverseContinue+;"
               "ReverseStep+;swbreak+;hwbreak+;vContSupported+;qXfer:auxv:read+;qXfer:exec-file:read+;"
               "qXfer:siginfo:read+;qXfer:siginfo:write+%s%s%s%s",
               PACKET_MAX_BYTES, client->is_multiprocess ? ";multiprocess+" : "",
               client->follows_forks ? ";fork-events+;vfork-events+" : "",
               client->follows_exec ? ";exec-events+" : "",
               client->reads_xml ? ";qXfer:features:read+;qXfer:libraries-svr4:read+;qXfer:threads:read+"
                                 : "");
}

static void handle_no_acknowledgements(struct server *server, struct cursor *packet) {
    if (cursor_finish(packet)) {
        server->connection->acknowledges = false;
        reply_ok(server);
    }
}

static void handle_pass_signals(struct server *server, struct cursor *packet) {
    trap_packets_pass_signals(&server->client.traps, packet);
    reply_ok(server);
}

static void handle_catch_syscalls(struct server *server, struct cursor *packet) {
    trap_packets_catch_syscalls(&server->client.catches, packet);
    reply_ok(server);
}

static void handle_insert(struct server *server, struct cursor *packet) {
    if (trap_packets_edit(inferiors_traps(server), true, packet)) {
        reply_ok(server);
    }
}

static void handle_remove(struct server *server, struct cursor *packet) {
    if (trap_packets_edit(inferiors_traps(server), false, packet)) {
        reply_ok(server);
    }
}

static void handle_kill_and_leave(struct server *server, struct cursor *packet) {
    if (cursor_finish(packet)) {
        server->client.has_finished = server->client.has_left = true;
        packet_add(&server->reply, "X%02x", gdb_signal_number(SIGKILL));
    }
}

/* The first whose name begins the packet takes it. One with no handler has a fixed reply. */
static const struct route {
    const char *name;
    packet_handler *handle;
    const char *reply;
} routes[] = {
    {"m", handle_read_memory, NULL},
    {"M", handle_write_hex, NULL},
    {"X", handle_write_binary, NULL},
    {"g", handle_read_registers, NULL},
    {"G", handle_write_registers, NULL},
    {"p", handle_read_register, NULL},
    {"P", handle_write_register, NULL},
    {"Z", handle_insert, NULL},
    {"z", handle_remove, NULL},
    {"H", handle_select_thread, NULL},
    {"T", handle_thread_alive, NULL},
    {"?", handle_last_stop, NULL},
    {"!", NULL, "OK"},
    {"c", handle_continue, NULL},
    {"C", handle_continue_with_signal, NULL},
    {"s", handle_step, NULL},
    {"S", handle_step_with_signal, NULL},
    {"bc", handle_reverse_continue, NULL},
    {"bs", handle_reverse_step, NULL},
    {"k", handle_kill_and_leave, NULL},
    {"D", handle_detach, NULL},
    {"vCont?", NULL, "vCont;c;C;s;S;r"},
    {"vCont", handle_resume_threads, NULL},
    {"vRun;", handle_run, NULL},
    {"vKill;", handle_kill, NULL},
    {"vFile:", handle_file, NULL},
    {"qXfer:siginfo:write::", handle_write_siginfo, NULL},
    {"qXfer:features:read:feature-", handle_read_feature, NULL},
    {"qXfer:", handle_transfer, NULL},
    {"qfThreadInfo", handle_list_threads, NULL},
    {"qsThreadInfo", NULL, "l"},
    {"qCRC:", NULL, ""},
    {"qC", handle_current_thread, NULL},
    {"qAttached", NULL, "0"},
    {"qSupported", handle_supported, NULL},
    {"qShlibInfoAddr", handle_debug_slot, NULL},
    {"qSymbol:", handle_symbol, NULL},
    {"qGetTLSAddr:", handle_tls_address, NULL},
    {"qProcessInfoPID:", NULL, ""},
    {"qProcessInfo", handle_process_info, NULL},
    {"qMemoryRegionInfo:", handle_memory_region, NULL},
    {"qRRCmd:", handle_command, NULL},
    {"qRcmd,", handle_monitor, NULL},
    {"QStartNoAckMode", handle_no_acknowledgements, NULL},
    {"QCatchSyscalls:", handle_catch_syscalls, NULL},
    {"QPassSignals:", handle_pass_signals, NULL},
};

/* Whether the answer needs the replay of the process that the client is addressing. */
static bool looks_into_process(struct cursor packet) {
    static const char *const names[] = {"m",
                                        "M",
                                        "X",
                                        "g",
                                        "G",
                                        "p",
                                        "P",
                                        "qGetTLSAddr",
                                        "qXfer:auxv",
                                        "qXfer:libraries",
                                        "qXfer:siginfo",
                                        "qXfer:exec-file",
                                        "vFile:open",
                                        "vFile:readlink"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (cursor_skip(&packet, names[index])) {
            return true;
        }
    }
    return false;
}

static void answer(struct server *server, const struct cursor whole) {
    struct cursor packet = whole;
    const struct route *route = routes;
    while (route < routes + COUNT_OF(routes) && !cursor_skip(&packet, route->name)) {
        route++;
    }
    if (route == routes + COUNT_OF(routes)) {
        return;
    }
    if (route->handle == NULL) {
        packet_add(&server->reply, "%s", route->reply);
        return;
    }
    if (looks_into_process(whole) && !inferiors_enter(server, server->client.addressed_pid)) {
        report("%s", failure_text());
        packet_add(&server->reply, "E03");
        return;
    }
    route->handle(server, &packet);
    if (packet.is_malformed) {
        report("refused the malformed packet '%.*s'; see \"Remote Protocol\" in gdb's manual",
               (int)min_u64((size_t)(whole.end - whole.at), SHOWN_PACKET_BYTES), whole.at);
        reply_refuse(server, "malformed packet");
    }
}

static void forget_client(struct server *server) {
    struct client *client = &server->client;
    if (!calls_end(server)) {
        report("%s", failure_text());
    }
    session_forget_deferred_stop(server->session);
    file_service_close_all(client);
    trap_set_clear(&client->traps);
    inferiors_forget_all(server);
    line_steps_forget(&client->lines);
    free(client->executable);
    restart_forget(&client->restart);
    threads_pretend(server, NULL);
    free(client->last_stop.items);
    free(client->libraries.items);
    *client = (struct client){0};
}

bool dispatch_serve_client(struct server *server) {
    struct client *client = &server->client;
    client->executable = server_local_executable(server);
    for (struct cursor packet; !client->has_left && connection_receive(server->connection, &packet);) {
        server->reply.count = 0;
        answer(server, packet);
        connection_send(server->connection, &server->reply);
    }
    connection_hang_up(server->connection);
    bool has_finished = client->has_finished;
    forget_client(server);
    return has_finished;
}
