// Two threads race on a counter until an update has been lost, so this ends only if races do occur.
// test: both-levels
#include "support/thread.h"

static volatile long counter;
static volatile long steps[2];
static atomic_int race_seen;

THREAD(increment) {
    while (!race_seen) {
        long seen = counter;
        for (volatile int delay = 0; delay < 20; delay++) {
        }
        counter = seen + 1;
        steps[(long)argument]++;
        // The other thread may be a step out either way, which is no loss.
        long made = steps[0] + steps[1];
        if (made > counter + 2) {
            race_seen = 1;
        }
    }
    return NULL;
}

int main(void) {
    run_threads(2, increment);
    CHECK(counter < steps[0] + steps[1]);
    SAY("%ld and %ld steps came to %ld", steps[0], steps[1], counter);
}
