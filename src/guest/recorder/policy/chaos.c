/* Decides where a thread's priority changes: around syscalls, at breakpoints, and at the end of a slice,
 * which is counted in time or in instructions. */
#include "guest/recorder/policy/chaos.h"

#include "guest/recorder/base/timers.h"
#include "guest/recorder/code/breakpoints.h"
#include "guest/recorder/policy/aimed.h"
#include "guest/recorder/policy/budget.h"
#include "guest/recorder/policy/placement.h"
#include "guest/recorder/policy/priorities.h"
#include "guest/recorder/policy/scheduler.h"
#include "guest/recorder/policy/spinning.h"
#include "guest/recorder/policy/targets.h"
#include "guest/recorder/policy/waits.h"
#include "guest/recorder/signals/signals.h"
#include "guest/recorder/signals/stepping.h"
#include "guest/recorder/turns/turn.h"

#define SLICE_DOUBLINGS 4
#define STEP_DOUBLINGS 7
#define STEP_COST (8 * MICROSECOND)
#define SHORTEST_STALL (32 * MICROSECOND)
#define STALL_DOUBLINGS 9
#define SHORTEST_SIGNAL_DELAY (128 * MICROSECOND)
#define SIGNAL_DELAY_DOUBLINGS 6
#define LARGEST_SHIFT (64 * MIB)

static bool has_planted;
static bool has_had_signal;
static uint64_t timer_delay; /* of the program's latest timer, if that is short enough to wait for */

/* The kernel's own randomisation would owe nothing to the seed, and might use the reserved range. */
static void shift_layout(void) {
    uint64_t random = random_sequence(TABLES->seed, SEQUENCE_LAYOUT);
    uint64_t gap = page_up(random_below(&random, LARGEST_SHIFT));
    sys(SYS_mmap, NULL, gap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    uint64_t start = page_up(runtime.program_break);
    runtime.program_break = (uint64_t)sys(SYS_brk, start + page_up(random_below(&random, LARGEST_SHIFT / 8)));
    if (runtime.program_break > start) {
        sys(SYS_munmap, start, runtime.program_break - start);
    }
}

void chaos_start_image(uint32_t executable) {
    mix_choose();
    placement_start_image(executable);
    shift_layout();
}

void chaos_end_thread(const struct thread *thread) {
    priorities_leave(thread->outer_tid);
}

static bool handles_signals(void) {
    const struct process *process = thread_current()->process;
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        if (process->actions[number].handler > HANDLER_IGNORE && (mix.minded_signals & SIGNAL_BIT(number))) {
            return true;
        }
    }
    return false;
}

/* Whether anything could tell a stop between two instructions from one at the next syscall. */
static bool has_observers(void) {
    return turn_is_shared() ||
           ((timer_delay != 0 || has_had_signal || priorities_has_company()) && handles_signals());
}

static uint64_t choose_stall(void) {
    if (timer_delay != 0 && random_one_in(dice(), mix.timer_odds) && handles_signals()) {
        return timer_delay;
    }
    return random_one_in(dice(), mix.stall_odds) ? random_magnitude(dice(), SHORTEST_STALL, STALL_DOUBLINGS)
                                                 : 0;
}

static void plant(void) {
    if (mix.breakpoint_odds == 0 || runtime_has_option(OPTION_NO_BREAKPOINTS) || !has_observers()) {
        return;
    }
    uint64_t start = sys_clock(CLOCK_MONOTONIC);
    has_planted = true;
    event_begin(STOP_HERE, 0);
    placement_add_breakpoints();
    event_commit();
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    budget_charge(now, now - start);
}

/* The thread is at an event. One that has only just been woken may outrank it too, so it always pauses. */
static void change_priority(void) {
    if (random_one_in(dice(), 8)) {
        priorities_redraw();
    } else {
        priorities_demote();
    }
    uint64_t stall = choose_stall();
    if (stall != 0 || priorities_has_company()) {
        priorities_give_way(stall);
    }
}

static bool changes_before(const struct call *call) {
    const bool ends_others = call->number == SYS_exit_group && runtime.thread_count > 1;
    return random_one_in(dice(), ends_others ? mix.lingering_odds : mix.syscall_odds);
}

void chaos_before_syscall(const struct call *call) {
    struct chaos_state *state = chaos_of(thread_current());
    if (!runtime_is_recording()) {
        return;
    }
    if (mix_is_aimed()) {
        aimed_before_syscall(call);
    } else if (call->number == SYS_sched_yield) {
        priorities_demote();
    } else if (changes_before(call) && !thread_current()->interrupt && priorities_has_company() &&
               budget_is_open(sys_clock(CLOCK_MONOTONIC))) {
        call_record_entry();
        change_priority();
    }
    if (waits_sets_timer(call, &timer_delay) && timer_delay > LONGEST_PROVOKED_TIME_OUT) {
        timer_delay = 0;
    }
    if (waits_may_block(call)) {
        priorities_note_blocked(call);
    }
    if (call->number == SYS_exit_group || call->number == SYS_vfork) {
        priorities_note_upheaval();
    }
    state->is_in_syscall = true;
    state->is_cloning = waits_is_clone(call);
    if (state->is_cloning) {
        priorities_count_thread();
    }
}

bool chaos_claims_trap(void) {
    struct thread *thread = thread_current();
    const siginfo_t *info = &signals_of(thread)->trap.info;
    targets_settle();
    chaos_of(thread)->is_at_breakpoint = info->si_signo == SIGSEGV && info->si_code == SI_KERNEL &&
                                         breakpoints_is_at(thread->registers.value[RIP]);
    return chaos_of(thread)->is_at_breakpoint;
}

/* Brings the thread to an event, if it is not at one. */
static void stop(struct thread *thread, uint64_t start) {
    if (thread->is_at_event) {
        return;
    }
    if (runtime_is_recording()) {
        scheduler_begin_fingerprint(thread, start);
    } else {
        event_begin(STOP_HERE, 0); /* which no trace will count */
    }
    if (chaos_of(thread)->is_at_breakpoint) {
        breakpoints_remove(thread->registers.value[RIP]);
    }
    if (!budget_is_open(start) || !runtime_is_recording()) {
        breakpoints_remove_all();
        has_planted = false;
    }
    event_commit();
    chaos_of(thread)->is_at_breakpoint = false;
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    budget_charge(now, now - start);
}

static _Noreturn void halt(struct thread *thread) {
    stop(thread, sys_clock(CLOCK_MONOTONIC));
    timers_stop();
    turn_end();
    for (;;) {
        sys(SYS_pause);
    }
}

static void begin_slice(struct chaos_state *state) {
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    state->slice_end = now + random_magnitude(dice(), mix.shortest_slice, SLICE_DOUBLINGS);
    timers_cancel_alarm();
}

static void consider_stepping(struct chaos_state *state) {
    if (state->steps_left == 0 && random_one_in(dice(), mix.step_odds) && has_observers()) {
        state->steps_left = (uint32_t)random_magnitude(dice(), 1, STEP_DOUBLINGS);
    }
}

static void adopt(struct thread *thread) {
    uint64_t sequence = SEQUENCE_THREADS + BOARD->threads_started++;
    signals_of(thread)->is_stepping = false;
    *chaos_of(thread) = (struct chaos_state){
        .tid = thread->outer_tid, .random = random_sequence(TABLES->seed, sequence), .is_in_syscall = true};
    priorities_enter(thread->outer_tid);
    begin_slice(chaos_of(thread));
}

/* Returns whether the thread has taken the last step of its slice. */
static bool count_step(struct chaos_state *state, uint64_t now) {
    if (!signals_of(thread_current())->is_stepping) {
        return false;
    }
    signals_of(thread_current())->is_stepping = false;
    budget_charge(now, STEP_COST);
    state->slice_end += STEP_COST;
    return state->steps_left > 0 && --state->steps_left == 0;
}

/* Returns whether the thread's priority is to change. */
static bool finish_syscall(struct thread *thread) {
    struct chaos_state *state = chaos_of(thread);
    int64_t result = (int64_t)thread->registers.value[RAX];
    if (!state->is_in_syscall) {
        return false;
    }
    /* A child can outrank its parent before the kernel has run it. If the call is to be restarted, rax is
     * still its number. */
    if (state->is_cloning && result > 0 && thread->registers.value[RIP] == thread->registers.value[RCX]) {
        priorities_enter((uint32_t)result);
    }
    state->is_in_syscall = state->is_cloning = false;
    consider_stepping(state);
    return random_one_in(dice(), mix.syscall_odds) && priorities_has_company();
}

/* A thread that has come out of a syscall cannot say what its priority is until it has the token. */
static void keep_order(void) {
    if (!priorities_is_outranked() && turn_is_wanted()) {
        turn_pass(TO_WAITER);
    }
    if (priorities_is_outranked()) {
        priorities_give_way(0);
    }
}

static void replant(void) {
    if (!has_planted || random_one_in(dice(), mix.replant_odds)) {
        plant();
    }
}

static bool slice_ends_in_change(struct chaos_state *state, uint64_t now) {
    if (now < state->slice_end || state->steps_left > 0 || !has_observers()) {
        return false;
    }
    begin_slice(state);
    return random_one_in(dice(), mix.slice_odds);
}

static void disturb(struct thread *thread, uint64_t now, bool is_change_point) {
    struct chaos_state *state = chaos_of(thread);
    if (is_change_point || slice_ends_in_change(state, now)) {
        stop(thread, now);
        replant();
        change_priority();
        begin_slice(state);
        consider_stepping(state);
        return;
    }
    if (state->steps_left == 0 && priorities_has_contender() && spinning_is_likely()) {
        stop(thread, now);
        priorities_demote();
    }
    if (thread->is_at_event) {
        if (!has_planted) {
            plant();
        }
        keep_order();
    }
}

/* A signal that came while the program ran lands where it struck, or is held for a breakpoint or a syscall.
 */
static void place_signal(struct thread *thread, uint64_t now) {
    has_had_signal = true;
    if (thread->is_at_event || schedule_of(thread)->grace_end != 0 || signals_next_is_fatal()) {
        return;
    }
    if (random_one_in(dice(), 2)) {
        schedule_of(thread)->grace_end =
            now + random_magnitude(dice(), SHORTEST_SIGNAL_DELAY, SIGNAL_DELAY_DOUBLINGS);
    } else {
        stop(thread, now);
        replant();
    }
}

void chaos_intervene(void) {
    struct thread *thread = thread_current();
    struct chaos_state *state = chaos_of(thread);
    targets_settle();
    if (state->tid != thread->outer_tid) {
        adopt(thread);
    }
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    bool is_change_point = count_step(state, now);
    if (state->is_at_breakpoint && mix_is_aimed() && runtime_is_recording()) {
        state->is_at_breakpoint = !aimed_visit();
    }
    if (state->is_at_breakpoint) {
        stop(thread, now);
        is_change_point = true;
    }
    if (!runtime_is_recording()) {
        return;
    }
    priorities_note_running();
    is_change_point |= finish_syscall(thread);
    if (mix_is_aimed()) {
        aimed_intervene();
    } else if (!budget_is_open(now)) {
        state->steps_left = 0;
    } else if (thread->interrupt) {
        place_signal(thread, now);
    } else {
        disturb(thread, now, is_change_point);
    }
}

void chaos_resume(void) {
    struct thread *thread = thread_current();
    struct chaos_state *state = chaos_of(thread);
    if (TABLES->is_halting && !runtime.is_orphan) {
        halt(thread);
    }
    if (!runtime_is_recording()) {
        return;
    }
    targets_pass();
    if (state->steps_left > 0 && stepping_is_possible()) {
        stepping_take_step();
    }
    state->steps_left = 0;
    if (!timers_of(thread)->is_alarm_set && has_observers()) {
        uint64_t now = sys_clock(CLOCK_MONOTONIC);
        if (budget_is_open(now)) {
            uint64_t left = max_u64(state->slice_end, now + mix.shortest_slice) - now;
            timers_set_alarm(mix.slice_odds == 0 ? SPINNING_INTERVAL : min_u64(left, SPINNING_INTERVAL));
        }
    }
}
