#include "guest/recorder/policy/gathering.h"

#include "guest/recorder/base/timers.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/policy/choice.h"
#include "guest/recorder/policy/priorities.h"
#include "guest/recorder/turns/turn.h"

/* How long a call that does not really block may take. */
#define SETTLING_TIME (2 * MILLISECOND)
/* How long a sleeper may take to come back once its time is up, or its futex has changed. */
#define WAKING_TIME (4 * MILLISECOND)
#define SHORTEST_NAP (20 * MICROSECOND)
#define LONGEST_NAP (2 * MILLISECOND)
/* How long others may run with nobody coming or going. It is halved each time that it runs out. */
#define PATIENCE (64 * MILLISECOND)
#define PATIENCE_OF_SCRIPT (256 * MILLISECOND)
#define MOST_HALVINGS 8
/* No thread is held longer, sleeps apart, than the first and the second for each thread of its group. */
#define LONGEST_HOLD (128 * MILLISECOND)
#define HOLD_FOR_EACH_THREAD (8 * MILLISECOND)
#define LONGEST_HOLD_OF_ALL (1250 * MILLISECOND)
/* A thread that polls would otherwise keep every wait going to its limit. */
#define MOST_SLEEPS_OUTLASTED 4

/* What the threads of the caller's group are doing. */
struct census {
    struct waiters waiters;
    bool is_any_running;
    uint64_t last_sleep_end; /* that every waiter may outlast */
    uint64_t first_wake_time;
};

static uint32_t group_of(uint32_t slot) {
    return TABLES->spaces[slot % MAX_SPACES].group;
}

static struct gathering *own_gathering(void) {
    return &BOARD->gatherings[group_of(runtime.slot) % MAX_GATHERINGS];
}

/* A thread that has been woken cannot say so until it has the token, but its futex gives it away. Others that
 * wait on the same one may sleep on. */
static bool seems_woken(struct runner *runner, uint64_t now) {
    uint32_t word;
    if (runner->slot != runtime.slot || !user_read(&word, runner->futex, sizeof word) ||
        word == runner->futex_value) {
        return false;
    }
    if (runner->woken_since == 0) {
        runner->woken_since = now;
    }
    return now < runner->woken_since + WAKING_TIME;
}

static bool seems_to_run(struct runner *runner, uint64_t now) {
    const uint64_t blocked_since = runner->blocked_since;
    if (blocked_since == 0 || now - runner->wake_time < WAKING_TIME) {
        return true;
    }
    if (runner->futex != 0) {
        return seems_woken(runner, now);
    }
    return runner->wake_time == 0 && now < blocked_since + SETTLING_TIME;
}

static void count(struct census *census, struct runner *runner, uint64_t now) {
    if (runner->is_waiting) {
        census->waiters.places[census->waiters.count++] = (uint16_t)(runner - BOARD->runners);
        if (runner->aim != AT_EXIT) {
            census->last_sleep_end = min_u64(census->last_sleep_end, runner->arrival + PLAN->longest_sleep);
        }
    } else if (seems_to_run(runner, now)) {
        census->is_any_running = true;
    } else if (runner->wake_time > now) {
        census->first_wake_time = min_u64(census->first_wake_time, runner->wake_time);
    }
}

static void take_census(struct census *census, uint64_t now) {
    census->waiters.count = 0;
    census->is_any_running = false;
    census->last_sleep_end = census->first_wake_time = UINT64_MAX;
    for (struct runner *runner = NULL; (runner = priorities_next_runner(runner)) != NULL;) {
        if (group_of(runner->slot) == group_of(runtime.slot)) {
            count(census, runner, now);
        }
    }
}

static bool outlasts_sleep(struct gathering *gathering, const struct census *census, uint64_t now) {
    if (now >= gathering->sleep_end && gathering->sleeps_outlasted < MOST_SLEEPS_OUTLASTED &&
        census->first_wake_time < census->last_sleep_end && census->last_sleep_end != UINT64_MAX) {
        gathering->sleep_end = census->first_wake_time;
        gathering->sleeps_outlasted++;
    }
    return now < gathering->sleep_end && census->first_wake_time != UINT64_MAX;
}

static bool is_time_to_choose(struct gathering *gathering, const struct census *census, uint64_t now) {
    if (!census->is_any_running) {
        return !outlasts_sleep(gathering, census, now);
    }
    if (now < max_u64(gathering->last_change, gathering->sleep_end) +
                  ((PLAN->order == AIM_SCRIPTED ? PATIENCE_OF_SCRIPT : PATIENCE) >>
                   min_u64(BOARD->halvings, MOST_HALVINGS))) {
        return false;
    }
    BOARD->halvings++;
    return true;
}

static void note(const struct runner *runner, bool is_leaving) {
    const uint32_t place = runner->aim == AT_EXIT ? MAX_AIM_NOTES : BOARD->log.count++;
    if (place < MAX_AIM_NOTES) {
        BOARD->log.notes[place] =
            (struct aim_note){{(uint16_t)runner->number, (uint16_t)runner->aim, runner->visit}, is_leaving};
    }
}

static void ring(struct runner *runner) {
    runner->bell++;
    if (runner != priorities_own_runner()) {
        futex_wake(&runner->bell, 1);
    }
}

/* If it was keeping watch, another must. */
static void let_go(struct gathering *gathering, struct runner *runner, const struct census *census) {
    if (!atomic_exchange(&runner->is_waiting, false)) {
        return;
    }
    note(runner, true);
    runner->visits_made++;
    gathering->last_change = sys_clock(CLOCK_MONOTONIC);
    ring(runner);
    for (uint32_t index = 0; gathering->watcher == runner->tid && index < census->waiters.count; index++) {
        struct runner *other = &BOARD->runners[census->waiters.places[index]];
        if (other->is_waiting) {
            gathering->watcher = other->tid;
            ring(other);
        }
    }
}

static void choose(struct gathering *gathering, const struct census *census) {
    let_go(gathering, choice_make(gathering, &census->waiters, priorities_thread_count()), census);
}

/* Whoever has the token is running, whatever call it is in. */
static void keep_watch(struct gathering *gathering, uint64_t now, bool has_token) {
    struct census census;
    const bool was_taken = turn_is_taken();
    take_census(&census, now);
    census.is_any_running |= !has_token && (was_taken || turn_is_taken());
    if (census.waiters.count > 0 && is_time_to_choose(gathering, &census, now)) {
        choose(gathering, &census);
    }
}

bool gathering_join(uint16_t aim, uint32_t visit) {
    struct gathering *gathering = own_gathering();
    struct runner *runner = priorities_own_runner();
    const uint64_t now = sys_clock(CLOCK_MONOTONIC);
    runner->aim = aim;
    runner->visit = visit;
    runner->arrival = now;
    gathering->last_change = now;
    note(runner, false);
    const struct runner *watcher = &BOARD->runners[gathering->watcher % MAX_RUNNERS];
    if (!watcher->is_waiting) {
        gathering->watcher = runner->tid;
    }
    runner->is_waiting = true;
    keep_watch(gathering, now, true);
    return runner->is_waiting;
}

/* A script repeats a run that has failed already, and must do so on a busy machine too. */
static uint64_t end_of_hold(const struct gathering *gathering, uint64_t arrival) {
    if (PLAN->order == AIM_SCRIPTED) {
        return arrival + LONGEST_HOLD_OF_ALL;
    }
    return min_u64(max_u64(arrival, gathering->sleep_end) + LONGEST_HOLD +
                       HOLD_FOR_EACH_THREAD * (runtime.thread_count - 1UL),
                   arrival + LONGEST_HOLD_OF_ALL);
}

void gathering_wait(void) {
    const struct thread *thread = thread_current();
    struct gathering *gathering = own_gathering();
    struct runner *runner = priorities_own_runner();
    const uint64_t arrival = sys_clock(CLOCK_MONOTONIC);
    timers_cancel_alarm();
    turn_end();
    for (uint64_t now = arrival;;) {
        const uint32_t bell = runner->bell;
        const uint64_t end = end_of_hold(gathering, arrival);
        if (!runner->is_waiting || now >= end || thread->interrupt || TABLES->is_halting) {
            break;
        }
        const uint64_t quiet = now - min_u64(now, gathering->last_change);
        const uint64_t nap = min_u64(SHORTEST_NAP + quiet / 8, LONGEST_NAP);
        futex_wait(&runner->bell, bell, gathering->watcher == runner->tid ? nap : end - now);
        now = sys_clock(CLOCK_MONOTONIC);
        if (gathering->watcher == runner->tid && runner->is_waiting) {
            keep_watch(gathering, now, false);
        }
    }
    if (runner->is_waiting) {
        struct census census;
        take_census(&census, sys_clock(CLOCK_MONOTONIC));
        let_go(gathering, runner, &census);
    }
    turn_begin();
}

bool gathering_excuse(void) {
    struct census census;
    take_census(&census, sys_clock(CLOCK_MONOTONIC));
    if (census.waiters.count > 0) {
        choose(own_gathering(), &census);
    }
    return census.waiters.count > 0;
}

bool gathering_has_waiters(void) {
    return BOARD->runners[own_gathering()->watcher % MAX_RUNNERS].is_waiting;
}
