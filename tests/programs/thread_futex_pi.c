// The kernel writes a priority-inheriting futex itself: the waiters bit, and the next owner's id.
#include "support/thread.h"

static atomic_int word;

THREAD(contend) {
    CHECK_FAILS(futex(&word, FUTEX_UNLOCK_PI_PRIVATE, 0, 0, NULL, 0), EPERM);
    CHECK(futex(&word, FUTEX_LOCK_PI_PRIVATE, 0, 0, NULL, 0) == 0);
    CHECK((word & FUTEX_TID_MASK) == gettid());
    SAY("taken: %x", word);
    CHECK(futex(&word, FUTEX_UNLOCK_PI_PRIVATE, 0, 0, NULL, 0) == 0);
    return NULL;
}

int main(void) {
    int tid = gettid();
    long result = futex(&word, FUTEX_TRYLOCK_PI_PRIVATE, 0, 0, NULL, 0);
    skip_unless(result == 0 || errno != ENOSYS, "priority-inheriting futexes");
    CHECK(result == 0 && word == tid);
    CHECK_FAILS(futex(&word, FUTEX_LOCK_PI_PRIVATE, 0, 0, NULL, 0), EDEADLK);

    pthread_t thread = start_thread(contend, 0);
    SAY("%ld laps until it waited", spin_until(&word, (int)(tid | FUTEX_WAITERS)));
    CHECK(futex(&word, FUTEX_UNLOCK_PI_PRIVATE, 0, 0, NULL, 0) == 0);
    CHECK((word & FUTEX_TID_MASK) != tid);
    join_thread(thread);
    CHECK(word == 0);
}
