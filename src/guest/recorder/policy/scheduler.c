#include "guest/recorder/policy/scheduler.h"

#include "guest/recorder/turns/events.h"

#include "guest/recorder/async/async.h"
#include "guest/recorder/base/timers.h"
#include "guest/recorder/memory/page_digests.h"
#include "guest/recorder/memory/tracking.h"
#include "guest/recorder/signals/delivery.h"
#include "guest/recorder/snapshots/snapshot.h"
#include "guest/recorder/turns/turn.h"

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
#define PACE_OF_WAKING 6 /* for a signal, or a thread that has slept */
#define PACE_OF_SHORT_SLICES 2
/* A low guess at the cost, for memory that has grown since the last. */
#define HASHED_BYTES_PER_NANOSECOND 16
/* Once a thread has had to be stopped for a completion, it is likely to spin for the next. It is looked at so
 * many times, a grace period apart, rather than at each tick. */
#define LOOKS_AT_SPINNER 32

/* How much of the stack a fingerprint holds verbatim. */
#define STACK_BELOW 128
#define STACK_ABOVE 384

THREAD_PART_STORAGE(schedule_of);

static bool has_short_slices(void) {
    return TABLES->time_slice < TICK_INTERVAL;
}

static uint64_t earliest_fingerprint(const struct thread *thread, bool is_for_signal) {
    const struct group *group = turn_of(thread)->group;
    uint64_t run_time;
    if (is_for_signal) {
        run_time = signals_next_is_fatal() ? 0 : PACE_OF_WAKING * group->fingerprint_cost;
    } else if (has_short_slices()) {
        run_time = PACE_OF_SHORT_SLICES * group->fingerprint_cost;
    } else if (turn_is_wanted_urgently()) {
        run_time = PACE_OF_WAKING * group->fingerprint_cost;
    } else {
        const uint64_t bytes = tracking_private_bytes();
        const uint64_t guess = (bytes - min_u64(bytes, tracking_known_bytes())) / HASHED_BYTES_PER_NANOSECOND;
        run_time = PACE_OF_PREEMPTION * max_u64(group->fingerprint_cost, guess);
    }
    return max_u64(schedule_of(thread)->grace_end, group->fingerprint_time + run_time);
}

static int64_t time_since_event(const struct thread *thread, uint64_t now) {
    return (int64_t)(now - TABLES->start_time - thread->last_event_time);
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
    event_begin(STOP_FINGERPRINT, time_since_event(thread, now));
    describe_thread(thread);
    turn_of(thread)->group->fingerprint_cost = page_digests_record_fingerprint();
    turn_of(thread)->group->fingerprint_time = sys_clock(CLOCK_MONOTONIC);
}

/* Whether to go on waiting for an event to come by itself. */
static bool can_wait(struct thread *thread, uint64_t now, bool is_for_signal) {
    if (schedule_of(thread)->grace_end == 0) {
        schedule_of(thread)->grace_end = now + (is_for_signal || !has_short_slices() ? GRACE_PERIOD : 0);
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
    bool offers =
        turn_of(thread)->has_woken_another && thread->is_at_event && now >= schedule_of(thread)->next_offer;
    turn_of(thread)->has_woken_another = false;
    if (offers) {
        schedule_of(thread)->next_offer =
            max_u64(schedule_of(thread)->next_offer, now - OFFER_BURST) + OFFER_INTERVAL;
    }
    return offers;
}

/* A thread with few events overruns its slices, as fingerprints are paced. One with many would always stop on
 * time, and be starved, if it were not allowed as long. */
static uint64_t slice_of(const struct thread *thread) {
    const struct group *group = turn_of(thread)->group;
    if (has_short_slices() || turn_is_wanted_urgently() || group->overrunner == thread->outer_tid) {
        return TABLES->time_slice;
    }
    return TABLES->time_slice + group->overrun;
}

static void note_overrun(const struct thread *thread, uint64_t now) {
    struct group *group = turn_of(thread)->group;
    uint64_t turn = now - turn_of(thread)->slice_start;
    if (turn > 2 * slice_of(thread)) {
        group->overrunner = thread->outer_tid;
        group->overrun = min_u64(turn, LONGEST_EXTENSION);
    } else if (turn >= slice_of(thread)) {
        group->overrun /= 2;
    }
}

/* It leaves memory out, so it costs next to nothing, and nothing depends on finding it exactly. */
static void leave_milestone(struct thread *thread, uint64_t now) {
    if (!thread->is_at_event && time_since_event(thread, now) >= (int64_t)MILESTONE_INTERVAL &&
        now - schedule_of(thread)->last_milestone >= MILESTONE_INTERVAL && runtime_is_recording()) {
        schedule_of(thread)->last_milestone = now;
        event_begin_aside(thread, STOP_FINGERPRINT, time_since_event(thread, now));
        describe_thread(thread);
        event_commit();
    }
}

static void attend(struct thread *thread) {
    bool has_signal = thread->interrupt;
    uint64_t now = sys_clock(CLOCK_MONOTONIC);

    /* Replay relies on events' times to know when to give up, so they must move on even if the supervisor is
     * stopped. */
    if (now - TABLES->start_time > ARENA->now + 2 * TICK_INTERVAL) {
        ARENA->now = now - TABLES->start_time;
    }
    leave_milestone(thread, now);
    bool must_offer = favours_woken_thread(thread, now);
    bool is_hurried = turn_is_hurried(now);
    bool must_yield = must_offer || is_hurried ||
                      (now - turn_of(thread)->slice_start >= slice_of(thread) && turn_is_wanted());
    bool has_completions = async_is_used() && async_poll();
    bool needs_fingerprint = (has_signal || has_completions || must_yield || runtime_owes_snapshot()) &&
                             !thread->is_at_event && runtime_is_recording();
    if (needs_fingerprint && !is_hurried && can_wait(thread, now, has_signal || has_completions)) {
        return;
    }
    schedule_of(thread)->grace_end = 0;
    timers_cancel_alarm();
    if (needs_fingerprint || has_signal || has_completions) {
        if (needs_fingerprint) {
            scheduler_begin_fingerprint(thread, now);
        } else {
            event_begin(STOP_HERE, 0);
        }
        if (has_completions) {
            schedule_of(thread)->looks_left = thread->is_at_event ? 0 : LOOKS_AT_SPINNER;
            async_deliver();
        }
        if (has_signal) {
            signal_deliver_next();
        }
        event_commit();
    }
    if (runtime_owes_snapshot()) {
        snapshot_take();
    }
    if (must_yield) {
        note_overrun(thread, now);
        turn_pass(must_offer ? TO_WOKEN : TO_WAITER);
    }
}

bool scheduler_attend(void) {
    struct thread *thread = thread_current();
    if (thread->is_at_event && runtime_has_outside_changes()) {
        event_begin(STOP_HERE, 0); /* others made them since its turn last began */
        event_commit();
    }
    bool has_waited = schedule_of(thread)->grace_end != 0 || runtime_owes_snapshot();
    if (!thread->attention && !(has_waited && thread->is_at_event)) {
        return false;
    }
    thread->attention = false;
    attend(thread);
    return true;
}

void scheduler_resume(void) {
    struct thread *thread = thread_current();
    if (schedule_of(thread)->looks_left > 0 && !timers_of(thread)->is_alarm_set) {
        schedule_of(thread)->looks_left--;
        timers_set_alarm(GRACE_PERIOD);
    }
    if (has_short_slices() && !timers_of(thread)->is_alarm_set && turn_is_shared()) {
        timers_set_alarm(TABLES->time_slice);
    }
}
