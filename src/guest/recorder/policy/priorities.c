#include "guest/recorder/policy/priorities.h"

#include "guest/recorder/base/timers.h"
#include "guest/recorder/policy/budget.h"
#include "guest/recorder/policy/waits.h"
#include "guest/recorder/turns/turn.h"

#define DRAWN_PRIORITIES (1L << 32)
/* How long a call that does not really block may take, or a thread that has been woken to say so. */
#define SETTLING_TIME (120 * MICROSECOND)
/* The same for a process to start, or for its parent to hear that it has ended. */
#define UPHEAVAL_TIME (1 * MILLISECOND)
#define SHORTEST_NAP (40 * MICROSECOND)
#define LONGEST_NAP (2 * MILLISECOND)
/* A thread that polls would otherwise keep a wait going to its limit every time. */
#define MOST_SLEEPS_OUTLASTED 2

/* What the threads with higher priorities are doing. */
struct rivals {
    struct runner *running; /* any one that can run, or NULL */
    uint64_t last_blocked;
    uint64_t first_wake_time; /* UINT64_MAX if none will wake by itself */
};

struct wait {
    uint64_t start;
    uint64_t stall_end;
    uint64_t sleep_end; /* of the last sleep that it is to outlast */
    unsigned sleeps_outlasted;
};

static uint32_t thread_count;

struct runner *priorities_own_runner(void) {
    return &BOARD->runners[thread_current()->outer_tid % MAX_RUNNERS];
}

struct runner *priorities_next_runner(const struct runner *previous) {
    for (size_t place = previous == NULL ? 0 : (size_t)(previous - BOARD->runners) + 1; place < MAX_RUNNERS;
         place = (place | 63) + 1) {
        const uint64_t bits = BOARD->live_runners[place / 64] >> place % 64;
        if (bits != 0) {
            return &BOARD->runners[place + (size_t)__builtin_ctzl(bits)];
        }
    }
    return NULL;
}

void priorities_count_thread(void) {
    thread_count++;
}

uint32_t priorities_thread_count(void) {
    return thread_count;
}

static void mark_live(uint32_t tid, bool is_live) {
    _Atomic uint64_t *word = &BOARD->live_runners[tid % MAX_RUNNERS / 64];
    if (is_live) {
        *word |= 1UL << tid % 64;
    } else {
        *word &= ~(1UL << tid % 64);
    }
}

void priorities_enter(uint32_t tid) {
    struct runner *runner = &BOARD->runners[tid % MAX_RUNNERS];
    int64_t priority = (int64_t)random_below(dice(), DRAWN_PRIORITIES);
    if (atomic_exchange(&runner->tid, tid) != tid) {
        runner->priority = priority;
        runner->blocked_since = 0;
        runner->number = thread_count;
        runner->slot = runtime.slot;
        runner->visits_made = 0;
        runner->is_waiting = false;
        memset(BOARD->visits[tid % MAX_RUNNERS], 0, PLAN->aim_count * sizeof **BOARD->visits);
        mark_live(tid, true);
    } else if (thread_count == 0) {
        runner->number = 0; /* it has called exec */
    }
}

void priorities_leave(uint32_t tid) {
    mark_live(tid, false);
}

bool priorities_has_company(void) {
    int count = 0;
    for (size_t word = 0; word < COUNT_OF(BOARD->live_runners); word++) {
        count += __builtin_popcountl(BOARD->live_runners[word]);
    }
    return count > 1;
}

void priorities_note_blocked(const struct call *call) {
    struct runner *runner = priorities_own_runner();
    const uint64_t duration = waits_duration(call);
    const uint64_t now = sys_clock(CLOCK_MONOTONIC);
    runner->futex = waits_futex(call, &runner->futex_value);
    runner->is_stuck = runner->futex != 0 && waits_only_for_threads(call);
    runner->woken_since = 0;
    runner->wake_time = duration == 0 ? 0 : now + duration;
    runner->blocked_since = now;
}

void priorities_note_running(void) {
    priorities_own_runner()->blocked_since = 0;
    priorities_own_runner()->slot = runtime.slot;
    mark_live(thread_current()->outer_tid, true);
}

void priorities_note_upheaval(void) {
    BOARD->last_upheaval = sys_clock(CLOCK_MONOTONIC);
}

void priorities_redraw(void) {
    priorities_own_runner()->priority = (int64_t)random_below(dice(), DRAWN_PRIORITIES);
}

void priorities_demote(void) {
    priorities_own_runner()->priority = -++BOARD->last_extreme;
}

static void add_rival(struct rivals *rivals, struct runner *runner, uint64_t now) {
    uint64_t blocked_since = runner->blocked_since;
    uint64_t wake_time = runner->wake_time;
    if (blocked_since == 0) {
        rivals->running = runner;
        return;
    }
    rivals->last_blocked = max_u64(rivals->last_blocked, blocked_since);
    if (wake_time > now) {
        rivals->first_wake_time = min_u64(rivals->first_wake_time, wake_time);
    }
}

static struct rivals find_rivals(int64_t above, uint64_t now) {
    struct rivals rivals = {.first_wake_time = UINT64_MAX};
    for (struct runner *runner = NULL;
         rivals.running == NULL && (runner = priorities_next_runner(runner)) != NULL;) {
        if (runner->priority > above && runner != priorities_own_runner()) {
            add_rival(&rivals, runner, now);
        }
    }
    return rivals;
}

bool priorities_is_outranked(void) {
    return find_rivals(priorities_own_runner()->priority, 0).running != NULL;
}

bool priorities_has_contender(void) {
    return find_rivals(INT64_MIN, 0).running != NULL;
}

uint64_t priorities_first_wake_time(uint64_t now) {
    return find_rivals(INT64_MIN, now).first_wake_time;
}

/* The sleeper, and whatever it goes on to start, are to come first. */
static void consider_outlasting(struct wait *wait, uint64_t now) {
    if (now < wait->sleep_end || wait->sleeps_outlasted == MOST_SLEEPS_OUTLASTED) {
        return;
    }
    uint64_t wake_time = priorities_first_wake_time(now);
    if (wake_time <= wait->start + mix.longest_sleep) {
        wait->sleep_end = wake_time;
        wait->sleeps_outlasted++;
        priorities_demote();
    }
}

/* Whether there is reason to go on waiting while no rival runs. */
static bool awaits_anything(const struct wait *wait, const struct rivals *rivals, uint64_t now) {
    /* A sleeper wakes late, and the later the longer it has slept. */
    uint64_t lateness = 2 * SETTLING_TIME + (wait->sleep_end - wait->start) / 8;
    return now < wait->stall_end || now < max_u64(rivals->last_blocked, wait->start) + SETTLING_TIME ||
           now < BOARD->last_upheaval + UPHEAVAL_TIME ||
           (wait->sleeps_outlasted > 0 && now < wait->sleep_end + lateness);
}

/* The rival may have been killed or stopped. If not, it soon says so. */
static void lose_patience(const struct rivals *rivals) {
    priorities_own_runner()->priority = DRAWN_PRIORITIES + ++BOARD->last_extreme;
    if (rivals->running != NULL) {
        mark_live(rivals->running->tid, false);
    }
}

/* Nobody has to wake the waiter, since anybody might be killed first. Time in which others ran until they
 * blocked is no loss. If they can still run, they may have been spinning for it. */
static void wait_for_turn(uint64_t stall) {
    const struct thread *thread = thread_current();
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    struct wait wait = {.start = now, .stall_end = now + stall, .sleep_end = now};
    uint64_t lost = 0;
    for (bool is_over = false; !is_over && !thread->interrupt && !TABLES->is_halting;) {
        uint64_t before = now;
        struct timespec nap = sys_timespec(min_u64(SHORTEST_NAP + (now - wait.start) / 8, LONGEST_NAP));
        sys(SYS_nanosleep, &nap);
        now = sys_clock(CLOCK_MONOTONIC);
        struct rivals rivals = find_rivals(priorities_own_runner()->priority, now);
        if (rivals.running == NULL) {
            consider_outlasting(&wait, now);
            is_over = !awaits_anything(&wait, &rivals, now);
            lost += now - before;
        }
        if (!is_over && now >= max_u64(wait.stall_end, wait.sleep_end) + mix.patience) {
            lose_patience(&rivals);
            lost = now - wait.start;
            is_over = true;
        }
    }
    budget_charge(now, priorities_has_contender() ? now - wait.start : lost);
}

void priorities_give_way(uint64_t stall) {
    timers_cancel_alarm();
    turn_end();
    wait_for_turn(stall);
    turn_begin();
}
