// A thousand threads, all alive at once.
// test: no-audit
#include "support/thread.h"

enum { THREADS = 1000 };

static pthread_barrier_t barrier;
static atomic_int finished;
static int order[THREADS];

THREAD(arrive) {
    pthread_barrier_wait(&barrier);
    order[finished++] = gettid();
    return argument;
}

int main(void) {
    pthread_attr_t small;
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 64 * 1024) == 0);
    CHECK(pthread_setattr_default_np(&small) == 0 && pthread_barrier_init(&barrier, NULL, THREADS) == 0);
    CHECK(run_threads(THREADS, arrive) == THREADS * (THREADS - 1) / 2 && finished == THREADS);
    SAY_BYTES(order);
}
