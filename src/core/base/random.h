/* Repeatable pseudo-random numbers, by SplitMix64. Any value is a good state, even a small one. */
#pragma once

#include "core/base/bytes.h"

static inline uint64_t random_next(uint64_t *state) {
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* The state of one of a seed's unrelated sequences. */
static inline uint64_t random_sequence(uint64_t seed, uint64_t number) {
    uint64_t state = random_next(&seed) + number;
    return random_next(&state);
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit) {
    return random_next(state) % limit;
}

/* True once in `odds` times, and never if that is 0. */
static inline bool random_one_in(uint64_t *state, uint64_t odds) {
    return odds != 0 && random_below(state, odds) == 0;
}

/* At least `least`, and below that doubled so many times. Each doubling is as likely as any other. */
static inline uint64_t random_magnitude(uint64_t *state, uint64_t least, unsigned doublings) {
    uint64_t low = least << random_below(state, doublings);
    return low + random_below(state, low);
}
