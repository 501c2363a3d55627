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

static void pass_bad_arguments(void) {
    static atomic_int other;
    const struct timespec no_time = {0, 1000000000};
    CHECK_FAILS(futex(&word, FUTEX_LOCK_PI_PRIVATE | FUTEX_CLOCK_REALTIME, 0, 0, NULL, 0), ENOSYS);
    CHECK_FAILS(futex(&word, FUTEX_LOCK_PI_PRIVATE, 0, (long)&no_time, NULL, 0), EINVAL);
    CHECK_FAILS(futex(&word, FUTEX_LOCK_PI_PRIVATE, 0, 8, NULL, 0), EFAULT);
    CHECK_FAILS(syscall(SYS_futex, (char *)&word + 1, FUTEX_TRYLOCK_PI_PRIVATE), EINVAL);
    CHECK_FAILS(futex(&word, FUTEX_WAIT_REQUEUE_PI_PRIVATE, 0, 0, &word, 0), EINVAL);
    CHECK_FAILS(futex(&word, FUTEX_CMP_REQUEUE_PI_PRIVATE, 2, 0, &other, 0), EINVAL);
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
    pass_bad_arguments();
    CHECK(word == 0);
}
