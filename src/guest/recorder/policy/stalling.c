#include "guest/recorder/policy/stalling.h"

#include "guest/recorder/base/timers.h"
#include "guest/recorder/policy/mix.h"
#include "guest/recorder/policy/priorities.h"
#include "guest/recorder/turns/turn.h"

/* For a thread that has been woken to run until it waits again. */
#define NAP (250 * MICROSECOND)
#define MOST_NAPS 24
/* Each costs some 30 µs. */
#define MOST_VISITS 12000

/* In this address space. */
static uint32_t stalls_made;
static uint32_t visits_made;

bool stalling_is_over(void) {
    return stalls_made >= PLAN->most_stalls || visits_made >= MOST_VISITS;
}

bool stalling_is_due(void) {
    visits_made++;
    return priorities_has_company() && random_one_in(dice(), PLAN->stalling_odds);
}

static void sleep_for(uint64_t duration) {
    const struct timespec time = sys_timespec(duration);
    sys(SYS_nanosleep, &time);
}

static void let_others_settle(void) {
    unsigned naps = 0;
    do {
        sleep_for(NAP);
    } while (++naps < MOST_NAPS && (turn_is_taken() || priorities_has_contender()));
}

void stalling_stall(void) {
    timers_cancel_alarm();
    turn_end();
    let_others_settle();
    const uint64_t now = sys_clock(CLOCK_MONOTONIC);
    const uint64_t wait = priorities_first_wake_time(now) - now;
    if (wait <= PLAN->longest_sleep) {
        stalls_made++;
        sleep_for(wait);
        let_others_settle();
    }
    turn_begin();
}
