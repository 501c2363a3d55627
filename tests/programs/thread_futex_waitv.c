// futex_waitv sleeps on several words, and says which one woke it.
#include "support/thread.h"

// Spelled out, as headers from before Linux 5.16 lack them.
enum { FUTEX_WAITV_CALL = 449, SIZE_32_BITS = 2 };
struct waiter {
    uint64_t value;
    uint64_t address;
    uint32_t flags;
    uint32_t reserved;
};

static atomic_int words[4];

THREAD(wake) {
    while (futex(&words[(long)argument], FUTEX_WAKE_PRIVATE, 1, 0, NULL, 0) != 1) {
        usleep(100);
    }
    return NULL;
}

int main(void) {
    skip_unless(syscall(FUTEX_WAITV_CALL, NULL, 0, 0, NULL, 0) == -1 && errno == EINVAL, "futex_waitv");
    struct waiter waiters[COUNT(words)];
    for (size_t i = 0; i < COUNT(words); i++) {
        waiters[i] =
            (struct waiter){.address = (uintptr_t)&words[i], .flags = SIZE_32_BITS | FUTEX_PRIVATE_FLAG};
    }
    long chosen = random_value() / 2 % (long)COUNT(words);
    pthread_t waker = start_thread(wake, chosen);
    CHECK(syscall(FUTEX_WAITV_CALL, waiters, COUNT(waiters), 0, NULL, 0) == chosen);
    SAY("word %ld woke %d", chosen, gettid());
    join_thread(waker);
}
