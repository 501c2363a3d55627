#include "guest/recorder/policy/mix.h"

#include "guest/recorder/signals/signals.h"

/* Shells and interpreters handle these as a matter of course. Stops in them would use up the budget before
 * the program under test had started. */
#define ROUTINE_SIGNALS                                                                                      \
    (SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGTERM) |                   \
     SIGNAL_BIT(SIGCHLD))

struct mix mix;

/* Odds from certainty down by so many halvings, or in one run of `off_odds` none at all. */
static uint64_t choose_odds(uint64_t *random, unsigned halvings, uint64_t off_odds) {
    uint64_t odds = random_magnitude(random, 1, halvings);
    return random_one_in(random, off_odds) ? 0 : odds;
}

void mix_choose(void) {
    /* The last is enough for sleep(1), which is a favourite way to wait for another thread. */
    static const uint64_t longest_sleeps[] = {0, 120 * MILLISECOND, 1100 * MILLISECOND};
    if (mix_is_aimed()) {
        mix = (struct mix){.shortest_slice = MILLISECOND, .allowance = INT64_MAX};
        return;
    }
    uint64_t random = random_sequence(TABLES->seed, SEQUENCE_MIX);
    mix.syscall_odds = 2 * choose_odds(&random, 6, 2);
    mix.slice_odds = choose_odds(&random, 2, 2);
    mix.step_odds = 2 * choose_odds(&random, 4, 2);
    mix.breakpoint_odds = choose_odds(&random, 4, 8);
    /* In a large program, dense ones would all be spent on its first few milliseconds. */
    mix.breakpoint_odds *= random_one_in(&random, 6) ? 16 : 1;
    mix.replant_odds = 2 * choose_odds(&random, 4, 4);
    mix.stall_odds = 4 * choose_odds(&random, 3, 2);
    mix.timer_odds = choose_odds(&random, 3, 4);
    mix.shortest_slice = random_magnitude(&random, 8 * MICROSECOND, 8);
    mix.patience = random_magnitude(&random, 8 * MILLISECOND, 4);
    mix.longest_sleep = longest_sleeps[random_below(&random, COUNT_OF(longest_sleeps))];
    mix.minded_signals = ~OWNED_SIGNALS & ~(random_one_in(&random, 3) ? 0 : ROUTINE_SIGNALS);
    mix.allowance = random_magnitude(&random, 8 * MILLISECOND, 2);
    mix.lingering_odds = !random_one_in(&random, 8);
}
