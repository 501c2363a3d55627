// Threads map, unmap and allocate at once, so the addresses they get depend on the schedule.
#include "support/mapping.h"
#include "support/thread.h"

THREAD(churn) {
    uintptr_t addresses = 0;
    int tid = gettid();
    for (int i = 1; i <= 20; i++) {
        volatile int *mapped = map_private(i * PAGE);
        volatile int *allocated = malloc(i * 10000L);
        CHECK(allocated != NULL && *mapped == 0);
        *mapped = *allocated = tid;
        usleep(20);
        CHECK(*mapped == tid && *allocated == tid);
        addresses = addresses * 31 + ((uintptr_t)mapped ^ (uintptr_t)allocated);
        free((void *)allocated);
        CHECK(munmap((void *)mapped, i * PAGE) == 0);
    }
    SAY("%d got %lx", tid, addresses);
    return NULL;
}

int main(void) {
    run_threads(3, churn);
}
