#include "guest/recorder/policy/aimed.h"

#include "guest/recorder/policy/choice.h"
#include "guest/recorder/policy/gathering.h"
#include "guest/recorder/policy/priorities.h"
#include "guest/recorder/policy/scheduler.h"
#include "guest/recorder/policy/spinning.h"
#include "guest/recorder/policy/stalling.h"
#include "guest/recorder/policy/targets.h"
#include "guest/recorder/policy/waits.h"
#include "guest/recorder/turns/turn.h"

/* A thread that yields so often between two aims is waiting for something. */
#define YIELDS_OF_A_SPINNER 4

static void reach_event(void) {
    struct thread *thread = thread_current();
    if (!thread->is_at_event) {
        scheduler_begin_fingerprint(thread, sys_clock(CLOCK_MONOTONIC));
        event_commit();
    }
}

void aimed_before_syscall(const struct call *call) {
    struct chaos_state *state = chaos_of(thread_current());
    if (waits_is_clone(call) || call->number == SYS_mmap) {
        targets_look_again();
    } else if (call->number == SYS_sched_yield && ++state->yields >= YIELDS_OF_A_SPINNER) {
        gathering_excuse();
    } else if (call->number == SYS_exit_group && runtime.thread_count > 1 && !thread_current()->interrupt &&
               gathering_join(AT_EXIT, 0)) {
        call_record_entry();
        gathering_wait();
    }
}

/* A thread that is chosen at once needs no fingerprint. */
bool aimed_visit(void) {
    struct chaos_state *state = chaos_of(thread_current());
    const bool stalls = PLAN->order == AIM_STALLING;
    const uint16_t aim = stalls && stalling_is_over() ? NO_AIM : targets_arrive();
    if (aim == NO_AIM) {
        return false;
    }
    state->yields = state->repeats = 0;
    if (stalls && stalling_is_due()) {
        reach_event();
        stalling_stall();
    } else if (!stalls &&
               gathering_join(aim, ++BOARD->visits[thread_current()->outer_tid % MAX_RUNNERS][aim])) {
        reach_event();
        gathering_wait();
    }
    return true;
}

void aimed_intervene(void) {
    const struct thread *thread = thread_current();
    const uint64_t now = sys_clock(CLOCK_MONOTONIC);
    if (turn_is_shared() && targets_are_due(priorities_thread_count(), now)) {
        reach_event();
        event_begin(STOP_HERE, 0);
        targets_plant(priorities_thread_count(), now);
        event_commit();
    }
    if (thread->attention && gathering_has_waiters() && spinning_is_likely() && gathering_excuse()) {
        reach_event();
        turn_pass(TO_WOKEN);
    }
}
