#include "guest/recorder/chaos/temper.h"

struct temper temper;

/* Odds from certainty down by so many halvings, or in one run of `off_odds` none at all. */
static uint64_t choose_odds(uint64_t *random, unsigned halvings, uint64_t off_odds) {
    uint64_t odds = random_magnitude(random, 1, halvings);
    return random_one_in(random, off_odds) ? 0 : odds;
}

void temper_choose(void) {
    /* The last is enough for sleep(1), which is a favourite way to wait for another thread. */
    static const uint64_t longest_sleeps[] = {0, 0, 120 * MILLISECOND, 1100 * MILLISECOND};
    uint64_t random = random_sequence(BOARD->seed, SEQUENCE_TEMPER);
    temper.syscall_odds = 2 * choose_odds(&random, 6, 2);
    temper.slice_odds = choose_odds(&random, 2, 2);
    temper.step_odds = 2 * choose_odds(&random, 4, 2);
    temper.breakpoint_odds = choose_odds(&random, 4, 8);
    temper.replant_odds = 2 * choose_odds(&random, 4, 4);
    temper.stall_odds = 4 * choose_odds(&random, 3, 2);
    temper.timer_odds = choose_odds(&random, 3, 4);
    temper.shortest_slice = random_magnitude(&random, 8 * MICROSECOND, 8);
    temper.patience = random_magnitude(&random, 8 * MILLISECOND, 4);
    temper.longest_sleep = longest_sleeps[random_below(&random, COUNT_OF(longest_sleeps))];
    temper.allowance = random_magnitude(&random, 8 * MILLISECOND, 2);
}
