// No spinning thread starves: each one runs until it has seen all of the others move.
#include "support/thread.h"

enum { THREADS = 4 };

static volatile long laps[THREADS];
static atomic_int satisfied;

THREAD(watch_others) {
    long self = (long)argument;
    for (int other = 0; other < THREADS; other++) {
        for (long before = laps[other]; laps[other] == before;) {
            laps[self]++;
        }
    }
    satisfied++;
    while (satisfied < THREADS) {
        laps[self]++;
    }
    return NULL;
}

int main(void) {
    run_threads(THREADS, watch_others);
    for (int i = 0; i < THREADS; i++) {
        CHECK(laps[i] > 0);
        SAY("%ld laps", laps[i]);
    }
}
