#include "guest/recorder/chaos/temper.h"

#include "guest/recorder/signals.h"

/* Shells and interpreters handle these as a matter of course. Stops in them would use up the budget before
 * the program under test had started. */
#define ROUTINE_SIGNALS                                                                                      \
    (SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGTERM) |                   \
     SIGNAL_BIT(SIGCHLD))

struct temper temper;

/* Odds from certainty down by so many halvings, or in one run of `off_odds` none at all. */
static uint64_t choose_odds(uint64_t *random, unsigned halvings, uint64_t off_odds) {
    uint64_t odds = random_magnitude(random, 1, halvings);
    return random_one_in(random, off_odds) ? 0 : odds;
}

void temper_choose(void) {
    /* The last is enough for sleep(1), which is a favourite way to wait for another thread. */
    static const uint64_t longest_sleeps[] = {0, 120 * MILLISECOND, 1100 * MILLISECOND};
    uint64_t random = random_sequence(BOARD->seed, SEQUENCE_TEMPER);
    temper.syscall_odds = 2 * choose_odds(&random, 6, 2);
    temper.slice_odds = choose_odds(&random, 2, 2);
    temper.step_odds = 2 * choose_odds(&random, 4, 2);
    temper.breakpoint_odds = choose_odds(&random, 4, 8);
    /* In a large program, dense ones would all be spent on its first few milliseconds. */
    temper.breakpoint_odds *= random_one_in(&random, 6) ? 16 : 1;
    temper.replant_odds = 2 * choose_odds(&random, 4, 4);
    temper.stall_odds = 4 * choose_odds(&random, 3, 2);
    temper.timer_odds = choose_odds(&random, 3, 4);
    temper.shortest_slice = random_magnitude(&random, 8 * MICROSECOND, 8);
    temper.patience = random_magnitude(&random, 8 * MILLISECOND, 4);
    temper.longest_sleep = longest_sleeps[random_below(&random, COUNT_OF(longest_sleeps))];
    temper.minded_signals = ~OWNED_SIGNALS & ~(random_one_in(&random, 3) ? 0 : ROUTINE_SIGNALS);
    temper.allowance = random_magnitude(&random, 8 * MILLISECOND, 2);
}
