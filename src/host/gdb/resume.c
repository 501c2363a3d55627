#include "host/gdb/resume.h"

#include "core/base/sys.h"
#include "host/gdb/calls.h"
#include "host/gdb/inferiors.h"
#include "host/gdb/line_steps.h"
#include "host/gdb/reply.h"
#include "host/gdb/restart.h"
#include "host/gdb/stops.h"
#include "host/gdb/threads.h"
#include "host/session/crossing.h"
#include "host/session/diversion.h"
#include "host/session/inspect.h"
#include "host/session/movement.h"

struct resumption {
    struct movement movement;
    uint32_t pid;    /* or 0 for the one that the client is addressing */
    bool has_signal; /* the client passes one on; the trace decides that, so it matters only in a diversion */
};

/* gdb hangs unless a step over a breakpoint ends as a plain step of that thread. If the thread has ended, or
 * has no instruction to go back over, it is shown on the far side of the syscall that ended or began it. */
static void keep_to_thread(struct server *server, const struct movement *how, struct thread_view *before,
                           struct run_result *result) {
    bool is_stuck = how->is_reverse && how->is_step && result->reason == STOPPED_AT_END &&
                    server->client.history.is_at_breakpoint;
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
        stops_name_writer(server, result.writer);
        stops_report_plain(server, result.tid, 0);
    } else if (result.reason == STOPPED_AT_END) {
        reply_say(server, "that value has not changed since the program started");
        stops_report_plain(server, 0, 0);
    } else {
        stops_report(server, &result, true);
    }
}

/* gdb hears of every fork going forwards, as it does from a live process, and decides whom to follow. */
static void choose_catches(struct client *client, struct movement how) {
    client->catches.forks = client->follows_forks && (!how.is_reverse || client->wants_past_forks);
    client->traps.catches = client->catches.forks || client->catches.has_syscalls ? &client->catches : NULL;
}

/* Going back into a program that the user has not been debugging is seldom meant, and a watchpoint means
 * nothing there. So that takes a second command. */
static bool may_cross_exec(struct server *server, struct movement how, bool was_at_beginning) {
    const struct client *client = &server->client;
    const bool has_seen_earlier = client->history.earliest_program != 0 &&
                                  client->history.earliest_program < session_image(server->session)->stream;
    return was_at_beginning || (has_seen_earlier && !how.is_step && client->traps.watchpoints.count == 0);
}

static struct run_result meet_exec(struct server *server, struct movement how, struct run_result end) {
    if (!may_cross_exec(server, how, server->client.history.has_seen_beginning)) {
        return end;
    }
    struct run_result result = session_go_before_exec(server->session);
    if (result.reason == STOPPED_AT_GOAL) {
        result.reason = STOPPED_AFTER_EXEC;
        result.tid = session_moment(server->session).pid; /* gdb keeps only this thread */
        server->client.history.owes_stop = how.is_step;
    }
    return result;
}

static void move_and_report(struct server *server, struct movement how) {
    struct client *client = &server->client;
    if (client->history.has_reported_end && !how.is_reverse && !how.is_step) {
        stops_report_exit(server);
        return;
    }
    choose_catches(client, how);
    struct run_result result = line_steps_skip(server, how);
    result = result.reason == STOPPED_AT_GOAL ? move(server, how) : result;
    line_steps_note(server, how, result.reason);
    if (how.is_reverse && result.reason == STOPPED_AT_END && client->follows_exec &&
        session_is_after_exec(server->session)) {
        result = meet_exec(server, how, result);
    }
    server_set_activity(server, NULL);
    bool is_at_end = result.reason == STOPPED_AT_END && !how.is_reverse;
    if (is_at_end && client->history.has_seen_end && !how.is_step) {
        stops_report_exit(server);
    } else {
        stops_report(server, &result, how.is_reverse);
    }
    client->history.has_seen_end = client->history.has_reported_end = is_at_end;
    client->history.has_seen_beginning = result.reason == STOPPED_AT_END && how.is_reverse;
    client->history.is_at_breakpoint = result.reason == STOPPED_AT_BREAKPOINT;
}

/* A call is given up by passing on its own fault. The signal of a crash in another thread says nothing. */
static bool abandons_call(const struct server *server, struct resumption resumption) {
    const uint32_t tid = resumption.movement.tid;
    return resumption.movement.is_reverse ||
           (resumption.has_signal && (tid == 0 || tid == session_calling_thread(server->session)));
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
    if (!inferiors_enter(server, resumption.pid != 0 ? resumption.pid : client->addressed_pid)) {
        stops_report(server, &(struct run_result){.reason = STOPPED_BY_FAILURE}, false);
        return;
    }
    how.is_alone &= how.tid != 0;
    if (threads_find(server, how.tid, &view)) {
        how.tid = view.tid;
    } else {
        how.is_step = how.is_alone = false;
    }
    threads_pretend(server, NULL);
    if (client->restart.goal != NULL) {
        restart_finish(server);
    } else if (session_is_in_call(server->session) && !abandons_call(server, resumption)) {
        run_call(server, how);
    } else if (!calls_end(server)) {
        stops_report(server, &(struct run_result){.reason = STOPPED_BY_FAILURE, .tid = how.tid}, false);
    } else if (client->history.vforking_tid != 0) {
        stops_report_vfork_done(server);
    } else if (client->history.owes_stop) {
        client->history.owes_stop = false;
        stops_report_plain(server, 0, 0);
    } else if (client->sought.size > 0) {
        client->history.has_seen_end = client->history.has_reported_end = client->history.has_seen_beginning =
            false;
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
    if (cursor_skip(packet, ":")) {
        action.pid = cursor_peek_process(*packet);
        action.movement.tid = cursor_thread(packet);
    }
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
    how.pid = threads_waiting_owner(server, how.movement.tid);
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
