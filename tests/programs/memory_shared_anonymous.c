// Processes that inherit shared memory race on it, and sleep on a lock inside it.
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

enum { RACY_STEPS = 2000000, LOCKED_STEPS = 20 };

static struct {
    pthread_mutex_t mutex;
    volatile long racy;
    long locked;
    unsigned long order;
} * shared;

static void work(void) {
    for (int i = 0; i < RACY_STEPS; i++) {
        shared->racy++;
    }
    for (int i = 0; i < LOCKED_STEPS; i++) {
        CHECK(pthread_mutex_lock(&shared->mutex) == 0);
        long seen = shared->locked;
        sched_yield();
        shared->locked = seen + 1;
        shared->order = shared->order * 31 + getpid();
        CHECK(pthread_mutex_unlock(&shared->mutex) == 0);
    }
}

int main(void) {
    shared = map_shared(PAGE);
    init_mutex(&shared->mutex, PTHREAD_PRIO_NONE, PTHREAD_MUTEX_STALLED);
    pid_t children[] = {start_child(work), start_child(work)};
    work();
    expect_exit(children[0], 0);
    expect_exit(children[1], 0);
    CHECK(shared->locked == 3 * LOCKED_STEPS);
    SAY("%ld %lx", shared->racy, shared->order);
}
