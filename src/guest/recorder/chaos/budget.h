/* Keeps chaos from stopping a program's progress. Time that goes on fingerprints, steps and fruitless waits
 * is paid back by as long again of plain scheduling, once it is more than the temper's allowance. Anything
 * may be begun while there is no such debt, so that costly things still happen in a long run. */
#pragma once

#include "guest/recorder/chaos/temper.h"

static inline bool budget_is_open(uint64_t now) {
    return BOARD->paid_until < now + temper.allowance;
}

/* `cost` is time that has just gone by. */
static inline void budget_charge(uint64_t now, uint64_t cost) {
    BOARD->paid_until = max_u64(BOARD->paid_until, now - cost) + 2 * cost;
}
