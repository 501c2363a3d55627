#include "host/gdb/resume.h"

#include "core/base/sys.h"
#include "host/gdb/calls.h"
#include "host/gdb/reply.h"
#include "host/gdb/restart.h"
#include "host/gdb/stops.h"
#include "host/gdb/threads.h"
#include "host/session/diversion.h"
#include "host/session/inspect.h"
#include "host/session/lines.h"
#include "host/session/movement.h"

/* Most lines are done with sooner, and a skip costs as much. */
#define STEPS_BEFORE_SKIP 16

struct resumption {
    struct movement movement;
    bool has_signal; /* the client passes one on; the trace decides that, so it matters only in a diversion */
};

/* gdb hangs unless a step over a breakpoint ends as a plain step of that thread. If the thread has ended, or
 * has no instruction to go back over, it is shown on the far side of the syscall that ended or began it. */
static void keep_to_thread(struct server *server, const struct movement *how, struct thread_view *before,
                           struct run_result *result) {
    bool is_stuck = how->is_reverse && how->is_step && result->reason == STOPPED_AT_END &&
                    server->client.is_at_breakpoint;
    result->tid = how->tid;
    result->reason = is_stuck ? STOPPED_AT_GOAL : result->reason;
    struct thread_view now;
    if (is_stuck || !session_find_thread(server->session, how->tid, &now)) {
        uint64_t *pc = &before->registers.value[RIP];
        *pc = how->is_reverse ? *pc - SYSCALL_INSTRUCTION_BYTES : *pc + SYSCALL_INSTRUCTION_BYTES;
        threads_pretend(server, before);
    }
}

static struct run_result move(struct server *server, struct movement how) {
    struct thread_view before;
    bool was_alive = threads_find(server, how.tid, &before);
    struct run_result result = session_move(server->session, &server->client.traps, how);
    if (how.is_alone && was_alive && result.reason != STOPPED_AFTER_EXEC) {
        keep_to_thread(server, &how, &before, &result);
    }
    return result;
}

static void go_to_last_change(struct server *server) {
    struct watched_value sought = server->client.sought;
    server->client.sought.size = 0;
    struct run_result result = session_go_to_last_change(server->session, sought);
    server_set_activity(server, NULL);
    server->client.has_found_change = result.reason == STOPPED_BY_WATCHPOINT;
    if (server->client.has_found_change) {
        stops_report_plain(server, result.tid, 0);
    } else if (result.reason == STOPPED_AT_END) {
        reply_say(server, "that value has not changed since the program started");
        stops_report_plain(server, 0, 0);
    } else {
        stops_report(server, &result, true);
    }
}

static uint64_t pc_of(struct server *server, uint32_t tid) {
    struct thread_view view;
    return session_find_thread(server->session, tid, &view) ? view.registers.value[RIP] : 0;
}

/* gdb goes back over a line by single steps, and does nothing with those that stay inside it. */
static struct run_result skip_in_line(struct server *server, uint32_t tid) {
    struct line_stepping *lines = &server->client.lines;
    const uint64_t *bounds = lines->bounds.items;
    const uint64_t pc = pc_of(server, tid);
    for (size_t index = 1; index < lines->bounds.count; index++) {
        if (pc > bounds[index - 1] && pc < bounds[index] && ++lines->step_count % STEPS_BEFORE_SKIP == 0) {
            return session_skip_back_in_line(server->session, &server->client.traps, tid,
                                             (struct line_code){bounds[index - 1], bounds[index], bounds[0],
                                                                bounds[lines->bounds.count - 1]});
        }
    }
    return (struct run_result){.reason = STOPPED_AT_GOAL};
}

/* To step off a breakpoint gdb takes it out, and a skip would then miss it. */
static struct run_result move_or_skip(struct server *server, struct movement how) {
    struct client *client = &server->client;
    const bool steps_back = how.is_reverse && how.is_step;
    struct run_result result = {.reason = STOPPED_AT_GOAL};
    if (steps_back && client->lines.is_in_stride) {
        result = skip_in_line(server, how.tid);
    }
    result = result.reason == STOPPED_AT_GOAL ? move(server, how) : result;
    client->lines.is_in_stride = steps_back && result.reason == STOPPED_AT_GOAL &&
                                 trap_set_tag_at(&client->traps, pc_of(server, how.tid)) == NULL;
    return result;
}

static void move_and_report(struct server *server, struct movement how) {
    struct client *client = &server->client;
    struct run_result result = move_or_skip(server, how);
    server_set_activity(server, NULL);
    bool is_at_end = result.reason == STOPPED_AT_END && !how.is_reverse;
    if (is_at_end && client->has_seen_end && !how.is_step) {
        stops_report_exit(server);
    } else {
        stops_report(server, &result, how.is_reverse);
    }
    client->has_seen_end = is_at_end;
    client->is_at_breakpoint = result.reason == STOPPED_AT_BREAKPOINT;
}

static void run_call(struct server *server, struct movement how) {
    how.tid = how.is_step || how.is_alone ? how.tid : session_calling_thread(server->session);
    how.is_alone = true;
    struct run_result result = move(server, how);
    stops_report(server, &result, false);
}

static void resume(struct server *server, struct resumption resumption) {
    struct client *client = &server->client;
    struct movement how = resumption.movement;
    struct thread_view view;
    how.is_alone &= how.tid != 0;
    if (threads_find(server, how.tid, &view)) {
        how.tid = view.tid;
    } else {
        how.is_step = how.is_alone = false;
    }
    threads_pretend(server, NULL);
    if (client->restart.goal != NULL) {
        restart_finish(server);
    } else if (session_is_in_call(server->session) && !how.is_reverse && !resumption.has_signal) {
        run_call(server, how);
    } else if (!calls_end(server)) {
        stops_report(server, &(struct run_result){.reason = STOPPED_BY_FAILURE, .tid = how.tid}, false);
    } else if (client->sought.size > 0) {
        client->has_seen_end = false;
        server_set_activity(server, "Searching backwards");
        go_to_last_change(server);
    } else {
        server_set_activity(server, how.is_reverse ? "Searching backwards" : NULL);
        move_and_report(server, how);
    }
}

/* Reads one action of a vCont. */
static struct resumption read_action(struct cursor *packet) {
    struct resumption action = {0};
    if (cursor_skip(packet, "r")) {
        action.movement.is_step = true;
        action.movement.range_start = cursor_number(packet);
        cursor_expect(packet, ",");
        action.movement.range_end = cursor_number(packet);
    } else if (cursor_skip(packet, "S")) {
        action.movement.is_step = true;
        action.has_signal = cursor_number(packet) != 0;
    } else if (cursor_skip(packet, "C")) {
        action.has_signal = cursor_number(packet) != 0;
    } else if (cursor_skip(packet, "s")) {
        action.movement.is_step = true;
    } else {
        cursor_expect(packet, "c");
    }
    action.movement.tid = cursor_skip(packet, ":") ? cursor_thread(packet) : 0;
    return action;
}

void handle_resume_threads(struct server *server, struct cursor *packet) {
    cursor_expect(packet, ";");
    struct resumption how = read_action(packet);
    how.movement.is_alone = !cursor_has_more(packet);
    while (cursor_skip(packet, ";")) {
        struct resumption action = read_action(packet);
        how = action.movement.is_step && !how.movement.is_step ? action : how;
    }
    if (cursor_finish(packet)) {
        resume(server, how);
    }
}

/* The older packets take their thread from the last Hc. */
static void resume_selected(struct server *server, struct cursor *packet, struct resumption how) {
    how.movement.tid = server->client.resumed_tid;
    how.movement.is_alone = true;
    if (cursor_finish(packet)) {
        resume(server, how);
    }
}

void handle_continue(struct server *server, struct cursor *packet) {
    resume_selected(server, packet, (struct resumption){0});
}

void handle_continue_with_signal(struct server *server, struct cursor *packet) {
    resume_selected(server, packet, (struct resumption){.has_signal = cursor_number(packet) != 0});
}

void handle_step(struct server *server, struct cursor *packet) {
    resume_selected(server, packet, (struct resumption){.movement.is_step = true});
}

void handle_step_with_signal(struct server *server, struct cursor *packet) {
    resume_selected(server, packet,
                    (struct resumption){.movement.is_step = true, .has_signal = cursor_number(packet) != 0});
}

void handle_reverse_continue(struct server *server, struct cursor *packet) {
    resume_selected(server, packet, (struct resumption){.movement.is_reverse = true});
}

void handle_reverse_step(struct server *server, struct cursor *packet) {
    resume_selected(server, packet,
                    (struct resumption){.movement.is_reverse = true, .movement.is_step = true});
}
