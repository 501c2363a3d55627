// A timer ends a loop whose registers are the same on every lap, so that only memory tells laps apart.
// test: both-levels
#include "support/signals.h"

static long laps;

int main(void) {
    start_ticking(count_signal, 0, 3000);
    while (signals_counted < 4 || laps == 0) {
        __atomic_fetch_add(&laps, 1, __ATOMIC_SEQ_CST);
    }
    stop_ticking();
    CHECK(signals_counted >= 4);
    SAY("%ld laps", laps);
}
