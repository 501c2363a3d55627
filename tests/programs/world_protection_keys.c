// Protection keys deny access, fault, and are reset for a handler, while a timer interrupts.
#include "support/mapping.h"
#include "support/signals.h"

#include <setjmp.h>

static sigjmp_buf recovery;
static int key;

static void recover(int number, siginfo_t *info, void *context) {
    (void)context;
    CHECK(info->si_code == SEGV_PKUERR && (int)info->si_pkey == key && pkey_get(key) == PKEY_DISABLE_ACCESS);
    siglongjmp(recovery, number);
}

__attribute__((noinline)) static void add_one(volatile long *counter) {
    ++*counter;
}

int main(void) {
    key = pkey_alloc(0, 0);
    skip_unless(key > 0, "protection keys");
    volatile long *counter = map_private(PAGE);
    CHECK(pkey_get(key) == 0 && pkey_mprotect((void *)counter, PAGE, READ_WRITE, key) == 0);
    handle(SIGSEGV, recover, 0);
    start_ticking(count_signal, 0, 1000);
    while (signals_counted < 5) {
        pkey_set(key, 0);
        add_one(counter);
        pkey_set(key, PKEY_DISABLE_ACCESS);
    }
    stop_ticking();

    static volatile long laps;
    pkey_set(key, 0);
    laps = *counter;
    if (sigsetjmp(recovery, 1) == 0) {
        add_one(counter);
        pkey_set(key, PKEY_DISABLE_WRITE);
        add_one(counter);
    }
    pkey_set(key, 0);
    CHECK(*counter == laps + 1);
    SAY("%ld", *counter);
}
