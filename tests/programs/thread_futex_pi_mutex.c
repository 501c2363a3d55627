// A contended priority-inheriting mutex excludes, and a timed wait for it runs out.
#include "support/thread.h"

enum { THREADS = 3, STEPS = 30 };

static pthread_mutex_t mutex;
static long total;
static unsigned long order;

THREAD(add) {
    for (int i = 0; i < STEPS; i++) {
        CHECK(pthread_mutex_lock(&mutex) == 0);
        long seen = total;
        usleep(20);
        total = seen + 1;
        order = order * 31 + gettid();
        CHECK(pthread_mutex_unlock(&mutex) == 0);
    }
    return NULL;
}

THREAD(give_up) {
    struct timespec now;
    CHECK(clock_gettime(CLOCK_REALTIME, &now) == 0);
    return (void *)(long)pthread_mutex_timedlock(&mutex, &now);
}

int main(void) {
    init_mutex(&mutex, PTHREAD_PRIO_INHERIT, PTHREAD_MUTEX_STALLED);
    run_threads(THREADS, add);
    CHECK(total == (long)THREADS * STEPS);
    CHECK(pthread_mutex_lock(&mutex) == 0 && run_threads(1, give_up) == ETIMEDOUT);
    CHECK(pthread_mutex_unlock(&mutex) == 0);
    SAY("%lx", order);
}
