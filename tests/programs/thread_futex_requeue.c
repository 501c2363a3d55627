// Waiters moved from one futex to another wake only from the second.
#include "support/thread.h"

enum { WAITERS = 4 };

static atomic_int first;
static atomic_int second;

THREAD(wait_on_first) {
    CHECK(futex(&first, FUTEX_WAIT_PRIVATE, 0, 0, NULL, 0) == 0 && second == 1);
    SAY("%d woke", gettid());
    return NULL;
}

int main(void) {
    pthread_t threads[WAITERS];
    for (int i = 0; i < WAITERS; i++) {
        threads[i] = start_thread(wait_on_first, 0);
    }
    CHECK_FAILS(futex(&first, FUTEX_CMP_REQUEUE_PRIVATE, 0, 1, &second, 99), EAGAIN);
    for (long moved = 0; moved < WAITERS; usleep(100)) {
        int operation = moved % 2 == 0 ? FUTEX_CMP_REQUEUE_PRIVATE : FUTEX_REQUEUE_PRIVATE;
        long result = futex(&first, operation, 0, 1, &second, 0);
        CHECK(result >= 0);
        moved += result;
    }
    second = 1;
    CHECK(futex(&first, FUTEX_WAKE_PRIVATE, WAITERS, 0, NULL, 0) == 0);
    CHECK(futex(&second, FUTEX_WAKE_PRIVATE, WAITERS, 0, NULL, 0) == WAITERS);
    for (int i = 0; i < WAITERS; i++) {
        join_thread(threads[i]);
    }
}
