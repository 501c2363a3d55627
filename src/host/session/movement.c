#include "host/session/movement.h"

#include "core/base/sys.h"
#include "host/session/diversion.h"
#include "host/session/history.h"
#include "host/session/inspect.h"
#include "host/session/leaps.h"
#include "host/session/state.h"

/* A movement under way. */
struct run {
    struct session *session;
    const struct trap_set *set;
    struct traps traps; /* those of the set that are in force */
    struct movement how;
};

static bool is_trap(const struct run_result *result) {
    return result->reason == STOPPED_AT_BREAKPOINT || result->reason == STOPPED_BY_WATCHPOINT ||
           result->reason == STOPPED_BEFORE_SIGNAL;
}

static bool is_passed(const struct trap_set *set, const struct run_result *result) {
    return result->reason == STOPPED_BEFORE_SIGNAL &&
           (set->passed_signals & SIGNAL_BIT(result->signal.si_signo)) != 0;
}

/* The timeline stops before the step that ends a syscall, but its return or its fork lies after that step. */
static struct run_result reverse_continue(struct session *session, const struct traps *traps) {
    const uint64_t origin = session_moment(session).time;
    for (;;) {
        struct run_result result = history_reverse_continue(session, traps);
        if (result.reason != STOPPED_BY_WATCHPOINT || result.caught.kind == CAUGHT_NOTHING) {
            return result;
        }
        const uint64_t time = session_moment(session).time;
        if (time + 1 < origin) {
            return leaps_to_time(session, time + 1, result);
        }
        if (result.caught.has_entry) {
            result.reason = STOPPED_AT_BREAKPOINT;
            result.caught.kind = CAUGHT_ENTRY;
            timeline_set_reported(session->timeline, true);
            return result;
        }
    }
}

static struct run_result move_once(const struct run *run) {
    struct timeline *timeline = run->session->timeline;
    const struct movement *how = &run->how;
    if (session_is_diverted(run->session)) {
        return timeline_run_diverted(timeline, &run->traps, how->tid, how->is_step);
    }
    if (how->is_reverse) {
        return how->is_step ? history_reverse_step(run->session, &run->traps, how->tid)
                            : reverse_continue(run->session, &run->traps);
    }
    return how->is_step ? timeline_step(timeline, &run->traps, how->tid)
                        : timeline_continue(timeline, &run->traps);
}

static void defer(struct run *run, const struct run_result *result) {
    struct session *session = run->session;
    run->traps.breakpoint_count = 0;
    if (!session->deferred.is_pending) {
        struct thread_view view;
        uint64_t pc = session_find_thread(session, result->tid, &view) ? view.registers.value[RIP] : 0;
        session->deferred =
            (struct deferred_stop){true, run->how.is_reverse, session_moment(session).time, pc, *result};
    }
}

/* Decides whether the caller need not hear of a stop, and adjusts the rest of the movement. */
static bool goes_on(struct run *run, const struct run_result *result) {
    struct movement *how = &run->how;
    if (is_trap(result) && result->tid != how->tid) {
        if (how->is_alone && how->is_step && !is_passed(run->set, result)) {
            defer(run, result);
        }
        return how->is_alone || is_passed(run->set, result);
    }
    if (result->reason != STOPPED_AT_GOAL) {
        return false;
    }
    struct thread_view view;
    if (!session_find_thread(run->session, how->tid, &view)) {
        how->is_step = false; /* the thread has ended, and the others may run on */
        run->traps = trap_set_view(run->set);
        return !how->is_alone;
    }
    const uint64_t pc = view.registers.value[RIP];
    return pc >= how->range_start && pc < how->range_end && !run->session->deferred.is_pending &&
           trap_set_tag_at(run->set, pc) == NULL;
}

static struct run_result move(struct session *session, const struct trap_set *set, struct movement how) {
    struct run run = {session, set, trap_set_view(set), how};
    if (how.is_step) {
        run.traps.catches = how.is_reverse ? NULL : run.traps.catches;
        run.traps.signals = UINT64_MAX; /* told of a signal, a front end can step over its handler */
    }
    struct run_result result;
    do {
        result = move_once(&run);
    } while (goes_on(&run, &result));
    return result;
}

static bool is_still_wanted(const struct trap_set *set, const struct deferred_stop *deferred) {
    if (deferred->result.caught.kind != CAUGHT_NOTHING) {
        return set->catches != NULL;
    }
    if (deferred->result.reason == STOPPED_AT_BREAKPOINT) {
        return trap_set_tag_at(set, deferred->pc) != NULL;
    }
    if (deferred->result.reason == STOPPED_BY_WATCHPOINT) {
        return trap_set_watches(set, deferred->result.watch_address);
    }
    return !is_passed(set, &deferred->result);
}

struct run_result session_move(struct session *session, const struct trap_set *traps, struct movement how) {
    const struct deferred_stop deferred = session->deferred;
    session_forget_deferred_stop(session);
    if (!how.is_reverse && session_is_in_call(session)) {
        how.tid = how.tid != 0 ? how.tid : session_calling_thread(session);
        how.is_alone = true;
        struct run_result result = move(session, traps, how);
        session->deferred = deferred; /* the replay itself has not moved */
        return result;
    }
    if (!session_end_diversion(session)) {
        return (struct run_result){.reason = STOPPED_BY_FAILURE, .tid = how.tid};
    }
    if (deferred.is_pending && !how.is_alone && deferred.is_reverse == how.is_reverse &&
        is_still_wanted(traps, &deferred)) {
        return leaps_to_time(session, deferred.time, deferred.result);
    }
    return move(session, traps, how);
}

void session_forget_deferred_stop(struct session *session) {
    session->deferred.is_pending = false;
}

void session_forget_interrupt(struct session *session) {
    timeline_forget_interrupt(session->timeline);
}
