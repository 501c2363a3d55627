// Each thread keeps its own thread-local storage, rounding mode and identity across switches.
#include "support/thread.h"

#include <fenv.h>

static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
static _Thread_local volatile int mine = -1;
static pthread_barrier_t barrier;

THREAD(keep_state) {
    CHECK(mine == -1 && gettid() != getpid());
    mine = gettid();
    CHECK(fesetround(modes[(long)argument]) == 0);
    long times_last = 0;
    for (int i = 0; i < 10; i++) {
        times_last += pthread_barrier_wait(&barrier) != 0;
        CHECK(mine == gettid() && fegetround() == modes[(long)argument]);
    }
    SAY("thread %d was last %ld times", mine, times_last);
    return (void *)times_last;
}

int main(void) {
    CHECK(pthread_barrier_init(&barrier, NULL, COUNT(modes)) == 0);
    CHECK(run_threads(COUNT(modes), keep_state) == 10);
    CHECK(mine == -1 && fegetround() == FE_TONEAREST);
}
