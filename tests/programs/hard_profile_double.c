// A profiling timer samples floating-point code, whose result is the same as if it had not.
// test: both-levels
#include "support/signals.h"

#include <math.h>

static greg_t samples[6];

HANDLER(sample) {
    if (signals_counted < (int)COUNT(samples)) {
        samples[signals_counted++] = SAVED(RIP);
    }
}

static double step(double x) {
    return sin(x) + exp(-x * x) + sqrt(fabs(x) + 1) + powf((float)fabs(x), 0.3F) - nearbyint(x);
}

int main(void) {
    double seed = 1.0 / random_value();
    double sampled = seed;
    long steps = 0;
    handle(SIGPROF, sample, 0);
    set_timer(ITIMER_PROF, 1000);
    for (; signals_counted < (int)COUNT(samples); steps++) {
        sampled = step(sampled);
    }
    set_timer(ITIMER_PROF, 0);

    double undisturbed = seed;
    for (long i = 0; i < steps; i++) {
        undisturbed = step(undisturbed);
    }
    CHECK(sampled == undisturbed);
    SAY("%a after %ld steps", sampled, steps);
    SAY_BYTES(samples);
}
