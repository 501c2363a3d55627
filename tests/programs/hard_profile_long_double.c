// A profiling timer samples x87 code. Signal frames, and libm's own fnstenv, then hold the address of the
// last x87 instruction.
// test: both-levels
#include "support/signals.h"

#include <math.h>

static greg_t samples[6];

HANDLER(sample) {
    if (signals_counted < (int)COUNT(samples)) {
        samples[signals_counted++] = SAVED(RIP);
    }
}

static long double step(long double x) {
    return sinl(x) + expl(-x * x) + logl(fabsl(x) + 2) - nearbyintl(x) + floorl(x) / 7;
}

int main(void) {
    long double seed = 1.0L / random_value();
    long double sampled = seed;
    long steps = 0;
    handle(SIGPROF, sample, 0);
    set_timer(ITIMER_PROF, 1000);
    for (; signals_counted < (int)COUNT(samples); steps++) {
        sampled = step(sampled);
    }
    set_timer(ITIMER_PROF, 0);

    long double undisturbed = seed;
    for (long i = 0; i < steps; i++) {
        undisturbed = step(undisturbed);
    }
    CHECK(sampled == undisturbed);
    SAY("%La after %ld steps", sampled, steps);
    SAY_BYTES(samples);
}
