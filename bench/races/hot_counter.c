/* A lost update among hot code: each thread bumps its own counter 50,000 times and the shared one once, by
 * the same instruction. */
#include "race.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long total;

__attribute__((noinline)) static void bump(long *counter) {
    ++*counter;
}

static void *tally(void *rounds) {
    work_as_told(rounds);
    long own = 0;
    lock_if_fixed(&mutex);
    bump(&total);
    unlock_if_fixed(&mutex);
    for (int round = 0; round < 50000; round++) {
        bump(&own);
    }
    expect(own == 50000, "a private count is wrong");
    return NULL;
}

int main(void) {
    run_pair(tally, tally);
    expect(total == 2, "an update was lost");
    return 0;
}
