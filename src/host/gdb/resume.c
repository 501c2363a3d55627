/* The packets that move the program.
 *
 * Threads run in the order that was recorded, whatever the client asks. When it resumes only one, as gdb does
 * to step over a breakpoint, it cannot cope with a stop in another. Such a stop is put off until it resumes
 * them all. */
#include "core/base/sys.h"
#include "host/gdb/session.h"

struct resumption {
    bool is_reverse;
    bool is_step;
    bool is_alone;   /* only `tid` may stop */
    bool has_signal; /* the client passes one on; the trace decides that, so it matters only in a diversion */
    uint32_t tid;
    uint64_t range_start; /* a step goes on while it stays within these */
    uint64_t range_end;
};

static bool is_trap(const struct run_result *result) {
    return result->reason == STOPPED_AT_BREAKPOINT || result->reason == STOPPED_BY_WATCHPOINT ||
           result->reason == STOPPED_BEFORE_SIGNAL;
}

static bool exists(const struct session *session, uint32_t tid) {
    struct thread_view view;
    return timeline_find_thread(session->timeline, tid, &view);
}

static uint64_t pc_of(const struct session *session, uint32_t tid) {
    struct thread_view view;
    return threads_find(session, tid, &view) ? view.registers.value[RIP] : 0;
}

static struct run_result move_once(struct session *session, const struct resumption *how,
                                   const struct traps *traps) {
    if (session->diversion.is_active) {
        return timeline_run_diverted(session->timeline, traps, how->tid, how->is_step);
    }
    if (how->is_reverse) {
        return how->is_step ? timeline_reverse_step(session->timeline, traps, how->tid)
                            : timeline_reverse_continue(session->timeline, traps);
    }
    return how->is_step ? timeline_step(session->timeline, traps, how->tid)
                        : timeline_continue(session->timeline, traps);
}

static bool is_passed(const struct session *session, const struct run_result *result) {
    return result->reason == STOPPED_BEFORE_SIGNAL &&
           (session->client.traps.passed_signals & SIGNAL_BIT(result->signal.si_signo)) != 0;
}

static void defer(struct session *session, const struct resumption *how, const struct run_result *result) {
    if (how->is_step && !session->client.deferred.is_pending) {
        session->client.deferred =
            (struct deferred_stop){true, how->is_reverse, debuggee_moment(session->debuggee).time,
                                   pc_of(session, result->tid), *result};
    }
}

static bool is_still_wanted(const struct session *session, const struct deferred_stop *deferred) {
    if (deferred->result.reason == STOPPED_AT_BREAKPOINT) {
        return trap_set_breakpoint_at(&session->client.traps, deferred->pc) != NULL;
    }
    if (deferred->result.reason == STOPPED_BY_WATCHPOINT) {
        return trap_set_watches(&session->client.traps, deferred->result.watch_address);
    }
    return !is_passed(session, &deferred->result);
}

/* Decides whether the client need not hear of a stop, and adjusts the rest of the movement. */
static bool goes_on(struct session *session, struct resumption *how, struct traps *traps,
                    const struct run_result *result) {
    if (is_trap(result) && result->tid != how->tid) {
        if (how->is_alone && !is_passed(session, result)) {
            defer(session, how, result);
            traps->breakpoint_count = how->is_step ? 0 : traps->breakpoint_count;
        }
        return how->is_alone || is_passed(session, result);
    }
    if (result->reason != STOPPED_AT_GOAL) {
        return false;
    }
    uint64_t pc = pc_of(session, how->tid);
    if (!how->is_alone && !exists(session, how->tid)) {
        how->is_step = false; /* the thread has ended, and the others run on */
        *traps = trap_set_view(&session->client.traps);
        return true;
    }
    return pc >= how->range_start && pc < how->range_end && !session->client.deferred.is_pending &&
           trap_set_breakpoint_at(&session->client.traps, pc) == NULL;
}

/* gdb hangs unless a step over a breakpoint ends as a plain step of that thread. If the thread has ended, or
 * has no instruction to go back over, it is shown on the far side of the syscall that ended or began it. */
static void keep_to_thread(struct session *session, const struct resumption *how, struct thread_view *before,
                           struct run_result *result) {
    bool is_stuck = how->is_reverse && how->is_step && result->reason == STOPPED_AT_END &&
                    session->client.is_at_breakpoint;
    result->tid = how->tid;
    result->reason = is_stuck ? STOPPED_AT_GOAL : result->reason;
    if (is_stuck || !exists(session, how->tid)) {
        uint64_t *pc = &before->registers.value[RIP];
        *pc = how->is_reverse ? *pc - SYSCALL_INSTRUCTION_BYTES : *pc + SYSCALL_INSTRUCTION_BYTES;
        session->client.ghost = heap_copy(before, sizeof *before);
    }
}

static struct run_result move(struct session *session, struct resumption how) {
    struct traps traps = trap_set_view(&session->client.traps);
    if (how.is_step) {
        traps.signals = UINT64_MAX; /* told of a signal, gdb steps over its handler */
    }
    struct thread_view before;
    bool was_alive = threads_find(session, how.tid, &before);
    struct run_result result;
    do {
        result = move_once(session, &how, &traps);
    } while (goes_on(session, &how, &traps, &result));
    if (how.is_alone && was_alive && result.reason != STOPPED_AFTER_EXEC) {
        keep_to_thread(session, &how, &before, &result);
    }
    return result;
}

static uint64_t read_bits(const struct session *session, struct sought_value sought) {
    uint64_t bits = 0;
    debuggee_read(session->debuggee, sought.address, &bits, min_u64(sought.size, sizeof bits));
    return bits & sought.mask;
}

/* Changes to the neighbours of a bit-field do not count. */
static struct run_result find_last_change(struct session *session, struct sought_value sought) {
    const uint64_t origin = debuggee_moment(session->debuggee).time;
    const uint64_t bits = read_bits(session, sought);
    struct run_result result;
    do {
        result = timeline_last_change(session->timeline, sought.address, sought.size);
    } while (result.reason == STOPPED_BY_WATCHPOINT && sought.mask != 0 &&
             read_bits(session, sought) == bits);
    bool has_strayed = result.reason == STOPPED_AT_END && debuggee_moment(session->debuggee).time != origin;
    return has_strayed ? timeline_revisit(session->timeline, origin, result) : result;
}

static void go_to_last_change(struct session *session) {
    struct sought_value sought = session->client.sought;
    session->client.sought.size = 0;
    struct run_result result = find_last_change(session, sought);
    session_set_activity(session, NULL);
    session->client.has_found_change = result.reason == STOPPED_BY_WATCHPOINT;
    if (session->client.has_found_change) {
        stops_report_plain(session, result.tid, 0);
    } else if (result.reason == STOPPED_AT_END) {
        session_say(session, "that value has not changed since the program started");
        stops_report_plain(session, 0, 0);
    } else {
        stops_report(session, &result, true);
    }
}

static void move_and_report(struct session *session, struct resumption how) {
    struct client *client = &session->client;
    struct deferred_stop deferred = client->deferred;
    client->deferred.is_pending = false;
    struct run_result result;
    if (deferred.is_pending && !how.is_alone && deferred.is_reverse == how.is_reverse &&
        is_still_wanted(session, &deferred)) {
        result = timeline_revisit(session->timeline, deferred.time, deferred.result);
    } else {
        result = move(session, how);
    }
    session_set_activity(session, NULL);
    bool is_at_end = result.reason == STOPPED_AT_END && !how.is_reverse;
    if (is_at_end && client->has_seen_end && !how.is_step) {
        stops_report_exit(session);
    } else {
        stops_report(session, &result, how.is_reverse);
    }
    client->has_seen_end = is_at_end;
    client->is_at_breakpoint = result.reason == STOPPED_AT_BREAKPOINT;
}

static void run_call(struct session *session, struct resumption how) {
    struct deferred_stop deferred = session->client.deferred;
    how.tid = how.is_step || how.is_alone ? how.tid : session->diversion.tid;
    how.is_alone = true;
    session->client.deferred.is_pending = false;
    struct run_result result = move(session, how);
    session->client.deferred = deferred;
    stops_report(session, &result, false);
}

static void resume(struct session *session, struct resumption how) {
    struct client *client = &session->client;
    struct thread_view view;
    how.is_alone &= how.tid != 0;
    if (threads_find(session, how.tid, &view)) {
        how.tid = view.tid;
    } else {
        how.is_step = how.is_alone = false;
    }
    free(client->ghost);
    client->ghost = NULL;
    if (client->restart.goal != NULL) {
        restart_finish(session);
    } else if (diversion_is_in_call(session) && !how.is_reverse && !how.has_signal) {
        run_call(session, how);
    } else if (!diversion_end(session)) {
        stops_report(session, &(struct run_result){.reason = STOPPED_BY_FAILURE, .tid = how.tid}, false);
    } else if (client->sought.size > 0) {
        client->has_seen_end = client->deferred.is_pending = false;
        session_set_activity(session, "Searching backwards");
        go_to_last_change(session);
    } else {
        session_set_activity(session, how.is_reverse ? "Searching backwards" : NULL);
        move_and_report(session, how);
    }
}

/* Reads one action of a vCont. */
static struct resumption read_action(struct cursor *packet) {
    struct resumption action = {0};
    if (cursor_skip(packet, "r")) {
        action.is_step = true;
        action.range_start = cursor_number(packet);
        cursor_expect(packet, ",");
        action.range_end = cursor_number(packet);
    } else if (cursor_skip(packet, "S")) {
        action.is_step = true;
        action.has_signal = cursor_number(packet) != 0;
    } else if (cursor_skip(packet, "C")) {
        action.has_signal = cursor_number(packet) != 0;
    } else if (cursor_skip(packet, "s")) {
        action.is_step = true;
    } else {
        cursor_expect(packet, "c");
    }
    action.tid = cursor_skip(packet, ":") ? cursor_thread(packet) : 0;
    return action;
}

void handle_resume_threads(struct session *session, struct cursor *packet) {
    cursor_expect(packet, ";");
    struct resumption how = read_action(packet);
    how.is_alone = !cursor_has_more(packet);
    while (cursor_skip(packet, ";")) {
        struct resumption action = read_action(packet);
        how = action.is_step && !how.is_step ? action : how;
    }
    if (cursor_finish(packet)) {
        resume(session, how);
    }
}

/* The older packets take their thread from the last Hc. */
static void resume_selected(struct session *session, struct cursor *packet, struct resumption how) {
    how.tid = session->client.resumed_tid;
    how.is_alone = true;
    if (cursor_finish(packet)) {
        resume(session, how);
    }
}

void handle_continue(struct session *session, struct cursor *packet) {
    resume_selected(session, packet, (struct resumption){0});
}

void handle_continue_with_signal(struct session *session, struct cursor *packet) {
    resume_selected(session, packet, (struct resumption){.has_signal = cursor_number(packet) != 0});
}

void handle_step(struct session *session, struct cursor *packet) {
    resume_selected(session, packet, (struct resumption){.is_step = true});
}

void handle_step_with_signal(struct session *session, struct cursor *packet) {
    resume_selected(session, packet,
                    (struct resumption){.is_step = true, .has_signal = cursor_number(packet) != 0});
}

void handle_reverse_continue(struct session *session, struct cursor *packet) {
    resume_selected(session, packet, (struct resumption){.is_reverse = true});
}

void handle_reverse_step(struct session *session, struct cursor *packet) {
    resume_selected(session, packet, (struct resumption){.is_reverse = true, .is_step = true});
}
