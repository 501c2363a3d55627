/* The values that the past does not hold, from a session that is taken to an instant. That is slow, so only
 * so many are given. Each returns false if it has no answer. */
#pragma once

#include "host/why/past/past.h"

struct probe_answer {
    instant at;
    struct registers registers;
    uint64_t masks[THE_FLAGS - FIRST_MASK];
};

/* As they are just before the instant. */
bool probe_registers(struct past *past, instant at, struct registers *registers);
bool probe_mask(struct past *past, instant at, uint8_t holder, uint64_t *mask);

/* The moment before the last step, before an instant, that changed any of some bytes. It has no pid if none
 * did. */
bool probe_last_change(struct past *past, instant at, struct spot bytes, struct moment_name *changed);

/* Whether a conditional move moved. */
bool probe_condition(struct past *past, instant at, bool *holds);
