// A requeue onto a priority-inheriting futex takes the lock on the sleeper's behalf.
#include "support/thread.h"

static atomic_int condition;
static atomic_int lock;

THREAD(sleeper) {
    CHECK(futex(&condition, FUTEX_WAIT_REQUEUE_PI_PRIVATE, 0, 0, &lock, 0) == 0);
    CHECK((lock & FUTEX_TID_MASK) == gettid());
    SAY("woke holding %x", lock);
    CHECK(futex(&lock, FUTEX_UNLOCK_PI_PRIVATE, 0, 0, NULL, 0) == 0);
    return NULL;
}

static void requeue(void) {
    long moved = 0;
    while ((moved = futex(&condition, FUTEX_CMP_REQUEUE_PI_PRIVATE, 1, 1, &lock, 0)) == 0) {
        usleep(100);
    }
    CHECK(moved == 1);
}

int main(void) {
    pthread_t thread = start_thread(sleeper, 0);
    requeue();
    join_thread(thread);
    CHECK(lock == 0);

    // This time the lock is held, so the sleeper goes on to wait for it.
    lock = gettid();
    thread = start_thread(sleeper, 0);
    requeue();
    CHECK(lock == (int)(gettid() | FUTEX_WAITERS));
    CHECK(futex(&lock, FUTEX_UNLOCK_PI_PRIVATE, 0, 0, NULL, 0) == 0);
    join_thread(thread);
    CHECK(lock == 0);
}
