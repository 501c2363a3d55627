#include "host/gdb/restart.h"

#include "core/base/sys.h"
#include "host/gdb/calls.h"
#include "host/gdb/commands.h"
#include "host/gdb/inferiors.h"
#include "host/gdb/libraries.h"
#include "host/gdb/reply.h"
#include "host/gdb/stops.h"
#include "host/gdb/threads.h"
#include "host/session/crossing.h"
#include "host/session/inspect.h"
#include "host/session/movement.h"

#define LONGEST_SILENT_SEEK (300 * MILLISECOND)

/* The text is empty, an event, a moment after `m`, or a number after `t` for ticks or `c` for a checkpoint.
 */
static bool parse_goal(const struct server *server, const char *text, struct goal *goal) {
    if (*text == '\0') {
        goal->kind = GOAL_BEGINNING;
        return true;
    }
    if (*text == 'm') {
        *goal = (struct goal){.kind = GOAL_MOMENT};
        return moment_name_parse(text + 1, &goal->moment);
    }
    if (*text == 'c') {
        goal->kind = GOAL_BOOKMARK;
        return packet_parse_decimal(text + 1, &goal->number) &&
               commands_check_checkpoint(server, goal->number);
    }
    goal->kind = *text == 't' ? GOAL_TICKS : GOAL_EVENT;
    return packet_parse_decimal(text + (goal->kind == GOAL_TICKS), &goal->number) ||
           failure("%s; `run` takes an event, `seek-ticks` a tick and `restart` a checkpoint",
                   failure_text());
}

/* STOPPED_AT_END comes with a failure note. */
static struct run_result seek_goal(struct server *server, uint32_t tid, const char *text) {
    if (strcmp(text, "writer") == 0 && server->client.writer.pid != 0) {
        return session_go_to_writer(server->session, server->client.writer);
    }
    const struct moment_name home = server->client.home;
    if (*text == '\0' && home.pid != 0 && home.pid != session_moment(server->session).pid) {
        return session_go_to_birth(server->session, home.pid, home.event);
    }
    struct goal goal = {.tid = tid};
    if (!parse_goal(server, text, &goal)) {
        return (struct run_result){.reason = STOPPED_AT_END};
    }
    struct run_result result = goal.kind == GOAL_EVENT ? session_go_to_any_event(server->session, goal.number)
                                                       : session_seek(server->session, goal);
    if (result.reason == STOPPED_AT_END && goal.kind == GOAL_TICKS) {
        failure_note("%s; `when-ticks` gives the present one", failure_text());
    }
    return result;
}

/* Can be called again after STOPPED_BY_REQUEST, to go on. */
static void seek(struct server *server) {
    struct restart *restart = &server->client.restart;
    if (restart->error == NULL) {
        restart->result = seek_goal(server, restart->tid, restart->goal);
        if (restart->result.reason == STOPPED_AT_END || restart->result.reason == STOPPED_BY_FAILURE) {
            restart->error = heap_format("%s", failure_text());
        }
    }
    if (restart->error != NULL && restart->result.reason != STOPPED_BY_FAILURE) {
        restart->result =
            session_seek(server->session,
                         (struct goal){.kind = GOAL_MOMENT, .tid = restart->tid, .moment = restart->origin});
    }
}

/* What the client must read again if it changes. */
static char *describe_program(struct server *server) {
    struct byte_buffer text = {0};
    server->client.libraries.count = 0;
    libraries_list(server, &text);
    packet_add(&text, "%u", session_image(server->session)->stream);
    return (char *)text.items;
}

void restart_forget(struct restart *restart) {
    free(restart->goal);
    free(restart->error);
    free(restart->program);
    *restart = (struct restart){0};
}

static void begin(struct server *server, char *goal) {
    struct client *client = &server->client;
    struct restart *restart = &client->restart;
    uint32_t tid = restart->goal == NULL ? restart->tid : 0;
    struct thread_view view;
    restart_forget(restart);
    restart->goal = goal;
    threads_pretend(server, NULL);
    if (!calls_end(server)) {
        restart->error = heap_format("%s", failure_text());
    }
    restart->origin = moment_name_of(session_moment(server->session));
    restart->tid = threads_find(server, tid, &view) ? view.tid : session_moment(server->session).tid;
    server->deadline = sys_clock(CLOCK_MONOTONIC) + LONGEST_SILENT_SEEK;
    seek(server);
    server->deadline = 0;
    session_forget_interrupt(server->session);
    client->libraries.count = 0;
    if (restart->result.reason == STOPPED_BY_REQUEST) {
        restart->program = describe_program(server);
    }
    trap_set_clear(&client->traps);
    const uint32_t pid = session_moment(server->session).pid;
    inferiors_forget(server, pid);
    client->history = (struct inferior_history){
        .earliest_program = pid == restart->origin.pid ? client->history.earliest_program : 0};
    client->catches = (struct catches){0};
    client->has_finished = false;
    client->resumed_tid = 0;
    stops_report_plain(server, restart->result.tid, SIGTRAP);
}

void handle_run(struct server *server, struct cursor *packet) {
    cursor_field(packet, ';'); /* the program, which is the recorded one whatever is asked */
    char *goal = cursor_hex_text(packet);
    while (cursor_skip(packet, ";")) {
        char *first = goal;
        char *more = cursor_hex_text(packet);
        goal = heap_format("%s %s", first, more);
        free(first);
        free(more);
    }
    if (cursor_finish(packet)) {
        begin(server, goal);
    } else {
        free(goal);
    }
}

/* Returns whether that changed the program or its libraries. */
static bool finish_seek(struct server *server) {
    struct restart *restart = &server->client.restart;
    server_set_activity(server, "Seeking");
    seek(server);
    server_set_activity(server, NULL);
    char *program = describe_program(server);
    bool is_changed = strcmp(program, restart->program) != 0;
    free(program);
    free(restart->program);
    restart->program = NULL;
    return is_changed;
}

void restart_finish(struct server *server) {
    struct client *client = &server->client;
    struct restart *restart = &client->restart;
    bool is_changed = restart->program != NULL && finish_seek(server);
    char *executable = server_local_executable(server);
    is_changed |= strcmp(executable, client->executable) != 0;
    free(executable);
    if (is_changed && client->follows_exec) { /* gdb resumes once more */
        stops_report(server, &(struct run_result){.reason = STOPPED_AFTER_EXEC}, false);
        return;
    }
    if (restart->error != NULL) {
        reply_say(server, restart->error);
    }
    stops_report_plain(server, restart->result.tid,
                       restart->result.reason == STOPPED_BY_REQUEST ? SIGINT : 0);
    restart_forget(restart);
}
