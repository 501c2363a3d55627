/* Finds the handler of each packet, and holds those that are about the session itself. */
#include <stdarg.h>
#include <stdio.h>

#include "host/base/text.h"
#include "host/gdb/session.h"

#define SHOWN_PACKET_BYTES 40

void session_ok(struct session *session) {
    packet_add(&session->reply, "OK");
}

void session_refuse(struct session *session, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    session->reply.count = 0;
    packet_add(&session->reply, "E.%s", text_make_printable(text));
}

void session_say(struct session *session, const char *text) {
    char *printable = text_make_printable(heap_format("%s", text));
    char *line = heap_format("reprise: %s\n", printable);
    free(printable);
    struct byte_buffer body = {0};
    packet_add(&body, "O");
    packet_add_hex(&body, line, strlen(line));
    connection_send(session->connection, &body);
    free(body.items);
    free(line);
}

static void handle_supported(struct session *session, struct cursor *packet) {
    struct client *client = &session->client;
    for (cursor_skip(packet, ":"); cursor_has_more(packet);) {
        struct cursor feature = cursor_field(packet, ';');
        client->is_multiprocess |= cursor_equals(feature, "multiprocess+");
        client->follows_exec |= cursor_equals(feature, "exec-events+");
        client->knows_break_reasons |= cursor_equals(feature, "swbreak+");
        client->reads_xml |= cursor_skip(&feature, "xmlRegisters=");
    }
    packet_add(&session->reply,
               "PacketSize=%lx;QStartNoAckMode+;QPassSignals+;ConditionalBreakpoints+;ReverseContinue+;"
               "ReverseStep+;swbreak+;hwbreak+;vContSupported+;qXfer:auxv:read+;qXfer:exec-file:read+;"
               "qXfer:siginfo:read+;qXfer:siginfo:write+%s%s%s",
               PACKET_MAX_BYTES, client->is_multiprocess ? ";multiprocess+" : "",
               client->follows_exec ? ";exec-events+" : "",
               client->reads_xml ? ";qXfer:features:read+;qXfer:libraries-svr4:read+" : "");
}

static void handle_no_acknowledgements(struct session *session, struct cursor *packet) {
    if (cursor_finish(packet)) {
        session->connection->acknowledges = false;
        session_ok(session);
    }
}

static void handle_pass_signals(struct session *session, struct cursor *packet) {
    trap_set_pass_signals(&session->client.traps, packet);
    session_ok(session);
}

static void handle_insert(struct session *session, struct cursor *packet) {
    if (trap_set_edit(&session->client.traps, true, packet)) {
        session_ok(session);
    }
}

static void handle_remove(struct session *session, struct cursor *packet) {
    if (trap_set_edit(&session->client.traps, false, packet)) {
        session_ok(session);
    }
}

/* `run` kills first, so the replay stays where it is until the client goes or says where to. */
static void handle_kill(struct session *session, struct cursor *packet) {
    (void)packet;
    session->client.has_finished = true;
    session_ok(session);
}

static void handle_kill_and_leave(struct session *session, struct cursor *packet) {
    if (cursor_finish(packet)) {
        session->client.has_finished = session->client.has_left = true;
        packet_add(&session->reply, "X%02x", gdb_signal_number(SIGKILL));
    }
}

static void handle_read_feature(struct session *session, struct cursor *packet) {
    struct cursor name = cursor_field(packet, '.');
    cursor_expect(packet, "xml:");
    uint64_t offset = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t wanted = cursor_number(packet);
    if (!cursor_finish(packet)) {
        return;
    }
    VECTOR_EACH(feature, &session->registers.features) {
        if (cursor_equals(name, feature->name)) {
            size_t start = min_u64(offset, feature->text.count);
            size_t size = min_u64(wanted, feature->text.count - start);
            packet_add(&session->reply, start + size < feature->text.count ? "m" : "l");
            byte_buffer_append(&session->reply, feature->text.items + start, size);
            return;
        }
    }
    session_refuse(session, "no such annex");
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
    {"D", handle_kill, NULL},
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
    {"QPassSignals:", handle_pass_signals, NULL},
};

static void answer(struct session *session, const struct cursor whole) {
    struct cursor packet = whole;
    const struct route *route = routes;
    while (route < routes + COUNT_OF(routes) && !cursor_skip(&packet, route->name)) {
        route++;
    }
    if (route == routes + COUNT_OF(routes)) {
        return;
    }
    if (route->handle == NULL) {
        packet_add(&session->reply, "%s", route->reply);
        return;
    }
    route->handle(session, &packet);
    if (packet.is_malformed) {
        report("refused the malformed packet '%.*s'; see \"Remote Protocol\" in gdb's manual",
               (int)min_u64((size_t)(whole.end - whole.at), SHOWN_PACKET_BYTES), whole.at);
        session_refuse(session, "malformed packet");
    }
}

static void forget_client(struct session *session) {
    struct client *client = &session->client;
    if (!diversion_end(session)) {
        report("%s", failure_text());
    }
    files_close_served(&session->files);
    trap_set_clear(&client->traps);
    free(client->executable);
    restart_forget(&client->restart);
    free(client->ghost);
    free(client->last_stop.items);
    free(client->libraries.items);
    *client = (struct client){0};
}

bool session_serve(struct session *session) {
    struct client *client = &session->client;
    client->executable =
        files_local_path(&session->files, debuggee_image(session->debuggee)->executable, NULL);
    for (struct cursor packet; !client->has_left && connection_receive(session->connection, &packet);) {
        session->reply.count = 0;
        answer(session, packet);
        connection_send(session->connection, &session->reply);
    }
    connection_hang_up(session->connection);
    bool has_finished = client->has_finished;
    forget_client(session);
    return has_finished;
}

void session_free(struct session *session) {
    VECTOR_EACH(bookmark, &session->bookmarks) {
        free(bookmark->where);
    }
    free(session->bookmarks.items);
    free(session->reply.items);
    register_set_free(&session->registers);
}
