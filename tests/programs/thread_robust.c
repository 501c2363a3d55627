// The kernel marks the robust mutexes of a thread that exits holding them.
#include "support/thread.h"

static pthread_mutex_t mutexes[2];
static atomic_int held;

THREAD(abandon) {
    CHECK(pthread_mutex_lock(&mutexes[0]) == 0 && pthread_mutex_lock(&mutexes[1]) == 0);
    held = 1;
    // Exit only once the main thread is waiting.
    while ((__atomic_load_n(&mutexes[0].__data.__lock, __ATOMIC_RELAXED) & FUTEX_WAITERS) == 0) {
        usleep(100);
    }
    return NULL;
}

static void inherit_both(int protocol) {
    held = 0;
    init_mutex(&mutexes[0], protocol, PTHREAD_MUTEX_ROBUST);
    init_mutex(&mutexes[1], protocol, PTHREAD_MUTEX_ROBUST);
    pthread_t thread = start_thread(abandon, 0);
    SAY("%ld laps", spin_until(&held, 1));
    for (int i = 0; i < 2; i++) {
        CHECK(pthread_mutex_lock(&mutexes[i]) == EOWNERDEAD);
        SAY_BYTES(mutexes[i]);
        CHECK(pthread_mutex_consistent(&mutexes[i]) == 0 && pthread_mutex_unlock(&mutexes[i]) == 0);
    }
    join_thread(thread);
}

int main(void) {
    inherit_both(PTHREAD_PRIO_NONE);
    inherit_both(PTHREAD_PRIO_INHERIT);
}
