/* Keeps chaos from stopping a program's progress. Time that goes on fingerprints, steps and waits is a debt,
 * to be paid by as long again of plain scheduling. Once the debt passes the mix's allowance, all of it is
 * paid at a stretch. Until then anything may be begun, so that costly things still happen in a long run. */
#pragma once

#include "guest/recorder/policy/mix.h"

static inline bool budget_is_open(uint64_t now) {
    return now >= BOARD->calm_until;
}

/* `cost` is time that has just gone by. */
void budget_charge(uint64_t now, uint64_t cost);
