#include "guest/recorder/policy/budget.h"

#include "guest/recorder/base/timers.h"

/* So that a thread which was waiting gets the token, even from one that spins. */
#define SHORTEST_CALM (4 * TICK_INTERVAL)

/* Threads that wait side by side lose the same time, so the debt is at most what one could have run up. */
void budget_charge(uint64_t now, uint64_t cost) {
    if (BOARD->paid_until < now - cost) {
        BOARD->paid_until = BOARD->debt_start = now - cost;
    }
    uint64_t start = min_u64(BOARD->debt_start, now - cost);
    uint64_t paid_until = min_u64(BOARD->paid_until + 2 * cost, now + (now - start));
    BOARD->paid_until = paid_until;
    if (paid_until > now + mix.allowance) {
        BOARD->calm_until = max_u64(paid_until, now + SHORTEST_CALM);
    }
}
