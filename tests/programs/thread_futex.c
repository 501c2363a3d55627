// Waiting and waking: stale values, timeouts, bit sets, and the store that FUTEX_WAKE_OP makes.
#include "support/thread.h"

static atomic_int word;
static atomic_int other;

THREAD(wait_on_bit) {
    CHECK(futex(&word, FUTEX_WAIT_BITSET_PRIVATE, 0, 0, NULL, 1 << (long)argument) == 0);
    return argument;
}

static long wake_bit(int bit) {
    long tries = 1;
    while (futex(&word, FUTEX_WAKE_BITSET_PRIVATE, 2, 0, NULL, 1 << bit) != 1) {
        tries++;
        usleep(100);
    }
    return tries;
}

int main(void) {
    CHECK_FAILS(futex(&word, FUTEX_WAIT_PRIVATE, 1, 0, NULL, 0), EAGAIN);
    CHECK_FAILS(futex(&word, FUTEX_WAIT, 0, (long)&(struct timespec){.tv_nsec = 1000000}, NULL, 0),
                ETIMEDOUT);
    CHECK_FAILS(futex(NULL, FUTEX_WAIT, 0, 0, NULL, 0), EFAULT);

    pthread_t waiters[] = {start_thread(wait_on_bit, 0), start_thread(wait_on_bit, 1)};
    SAY("%ld tries", wake_bit(1));
    CHECK(join_thread(waiters[1]) == 1 && pthread_tryjoin_np(waiters[0], NULL) == EBUSY);
    SAY("%ld tries", wake_bit(0));
    CHECK(join_thread(waiters[0]) == 0);

    int value = random_value();
    other = value;
    CHECK(futex(&word, FUTEX_WAKE_OP_PRIVATE, 1, 1, &other, FUTEX_OP(FUTEX_OP_ADD, 7, FUTEX_OP_CMP_EQ, 0)) ==
          0);
    CHECK(other == value + 7);
    SAY("%d", other);
}
