/* Decides, on each way out of the runtime, whether the thread takes a signal or lets another run. Either
 * needs an event. One that comes by itself is free; a fingerprint is not, so it is put off and paced. */
#include "guest/recorder/scheduler.h"

#include "guest/recorder/chaos/chaos.h"
#include "guest/recorder/departure.h"
#include "guest/recorder/events.h"

#include "guest/recorder/objects.h"
#include "guest/recorder/page_digests.h"
#include "guest/recorder/residency.h"
#include "guest/recorder/signal_delivery.h"
#include "guest/recorder/snapshot.h"
#include "guest/recorder/timers.h"
#include "guest/recorder/token.h"

#define GRACE_PERIOD (100 * MICROSECOND)
/* A thread hands over to those that it wakes this often at most, over a burst of this length. Otherwise
 * threads that wake each other all the time would do little but switch. */
#define OFFER_INTERVAL (200 * MICROSECOND)
#define OFFER_BURST (16 * OFFER_INTERVAL)
/* The most that a slice grows by, to make up for one that overran. */
#define LONGEST_EXTENSION (200 * MILLISECOND)
/* A thread that runs this long with no event leaves a milestone, so that SIGKILL loses little of what it did.
 */
#define MILESTONE_INTERVAL (400 * MILLISECOND)
/* After a fingerprint, the program runs for this many times its cost before the next. */
#define PACE_OF_PREEMPTION 16
#define PACE_OF_SIGNALS 4
#define PACE_OF_SHORT_SLICES 2
/* A low guess at the cost, for memory that has grown since the last. */
#define HASHED_BYTES_PER_NANOSECOND 16
/* How much of the stack a fingerprint holds verbatim. */
#define STACK_BELOW 128
#define STACK_ABOVE 384

static bool has_short_slices(void) {
    return ARENA->time_slice < TICK_INTERVAL;
}

static uint64_t earliest_fingerprint(const struct thread *thread, bool is_for_signal) {
    const struct group *group = thread->held_group;
    uint64_t run_time;
    if (is_for_signal) {
        run_time = signals_next_is_fatal() ? 0 : PACE_OF_SIGNALS * group->fingerprint_cost;
    } else if (has_short_slices()) {
        run_time = PACE_OF_SHORT_SLICES * group->fingerprint_cost;
    } else {
        uint64_t guess = residency_private_bytes() / HASHED_BYTES_PER_NANOSECOND;
        run_time = PACE_OF_PREEMPTION * max_u64(group->fingerprint_cost, guess);
    }
    return max_u64(thread->grace_end, group->fingerprint_time + run_time);
}

static int64_t time_since_event(const struct thread *thread, uint64_t now) {
    return (int64_t)(now - ARENA->start_time - thread->last_event_time);
}

static void describe_thread(const struct thread *thread) {
    event_add_registers(RECORD_STOP_REGISTERS, ALL_REGISTERS);
    struct xstate state;
    events_capture_xstate(&state);
    event_add_xstate(RECORD_STOP_XSTATE, &state);
    uint64_t stack = align_down(thread->registers.value[RSP] - STACK_BELOW, sizeof(uint64_t));
    if (!runtime_reserves(stack, stack + STACK_BELOW + STACK_ABOVE)) {
        event_add_memory(RECORD_STOP_STACK, stack, STACK_BELOW + STACK_ABOVE);
    }
}

void scheduler_begin_fingerprint(struct thread *thread, uint64_t now) {
    uint64_t cpu_before = sys_clock(CLOCK_THREAD_CPUTIME_ID);
    event_begin(STOP_FINGERPRINT, time_since_event(thread, now));
    describe_thread(thread);
    page_digests_record(RECORD_STOP_PAGES);
    thread->held_group->fingerprint_cost = sys_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    thread->held_group->fingerprint_time = sys_clock(CLOCK_MONOTONIC);
}

void scheduler_catch_up(void) {
    if (objects_have_changed()) {
        event_begin(STOP_HERE, 0);
        event_end();
    }
}

/* Whether to go on waiting for an event to come by itself. */
static bool can_wait(struct thread *thread, uint64_t now, bool is_for_signal) {
    if (thread->grace_end == 0) {
        thread->grace_end = now + (is_for_signal || !has_short_slices() ? GRACE_PERIOD : 0);
    }
    uint64_t due = earliest_fingerprint(thread, is_for_signal);
    if (now < due) {
        timers_set_alarm(due - now);
    }
    return now < due;
}

/* Linux lets a thread that it wakes run soon. Here it would wait until the waker's next event or fingerprint,
 * which may be long in coming, while a switch at this event is nearly free. */
static bool favours_woken_thread(struct thread *thread, uint64_t now) {
    bool offers = thread->has_woken_another && thread->is_at_event && now >= thread->next_offer;
    thread->has_woken_another = false;
    if (offers) {
        thread->next_offer = max_u64(thread->next_offer, now - OFFER_BURST) + OFFER_INTERVAL;
    }
    return offers;
}

/* A thread with few events overruns its slices, as fingerprints are paced. One with many would always stop on
 * time, and be starved, if it were not allowed as long. */
static uint64_t slice_of(const struct thread *thread) {
    const struct group *group = thread->held_group;
    if (has_short_slices() || group->overrunner == thread->tid) {
        return ARENA->time_slice;
    }
    return ARENA->time_slice + group->overrun;
}

static void note_overrun(const struct thread *thread, uint64_t now) {
    struct group *group = thread->held_group;
    uint64_t turn = now - thread->slice_start;
    if (turn > 2 * slice_of(thread)) {
        group->overrunner = thread->tid;
        group->overrun = min_u64(turn, LONGEST_EXTENSION);
    } else if (turn >= slice_of(thread)) {
        group->overrun /= 2;
    }
}

/* It leaves memory out, so it costs next to nothing, and nothing depends on finding it exactly. */
static void leave_milestone(struct thread *thread, uint64_t now) {
    if (!thread->is_at_event && time_since_event(thread, now) >= (int64_t)MILESTONE_INTERVAL &&
        now - thread->last_milestone >= MILESTONE_INTERVAL && runtime_is_recording()) {
        thread->last_milestone = now;
        event_begin_aside(thread, STOP_FINGERPRINT, time_since_event(thread, now));
        describe_thread(thread);
        event_end_aside();
    }
}

static void attend(struct thread *thread) {
    bool has_signal = thread->interrupt;
    uint64_t now = sys_clock(CLOCK_MONOTONIC);

    /* Replay relies on events' times to know when to give up, so they must move on even if the supervisor is
     * stopped. */
    if (now - ARENA->start_time > ARENA->now + 2 * TICK_INTERVAL) {
        ARENA->now = now - ARENA->start_time;
    }
    leave_milestone(thread, now);
    bool must_offer = favours_woken_thread(thread, now);
    bool must_yield = must_offer || (now - thread->slice_start >= slice_of(thread) && token_is_wanted());
    bool needs_fingerprint =
        (has_signal || must_yield || snapshot_is_due()) && !thread->is_at_event && runtime_is_recording();
    if (needs_fingerprint && can_wait(thread, now, has_signal)) {
        return;
    }
    thread->grace_end = 0;
    timers_cancel_alarm();
    if (needs_fingerprint || has_signal) {
        if (needs_fingerprint) {
            scheduler_begin_fingerprint(thread, now);
        } else {
            event_begin(STOP_HERE, 0);
        }
        if (has_signal) {
            signal_deliver_next();
        }
        event_end();
    }
    if (snapshot_is_due()) {
        snapshot_take();
    }
    if (must_yield) {
        note_overrun(thread, now);
        must_offer ? token_offer() : token_yield();
        scheduler_catch_up();
    }
}

static bool needs_attention(const struct thread *thread) {
    if (departure_is_due()) {
        departure_attempt();
    }
    return thread->attention || ((thread->grace_end != 0 || snapshot_is_due()) && thread->is_at_event);
}

void scheduler_leave(void) {
    struct thread *thread = thread_current();
    if (chaos_is_on()) {
        chaos_intervene();
    }
    while (needs_attention(thread)) {
        thread->attention = false;
        attend(thread);
    }
    thread->has_wait_mask = false;
    if (chaos_is_on()) {
        chaos_resume();
    }
    if (has_short_slices() && !thread->is_alarm_set && token_is_shared()) {
        timers_set_alarm(ARENA->time_slice);
    }
}
