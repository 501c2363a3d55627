// A thread that spins with no syscall is preempted, so that a sleeper can wake and release it.
// test: both-levels
#include "support/thread.h"

static atomic_int flag;

THREAD(release) {
    usleep(2000);
    flag = 1;
    return (void *)(long)gettid();
}

int main(void) {
    pthread_t thread = start_thread(release, 0);
    long laps = spin_until(&flag, 1);
    long releaser = join_thread(thread);
    CHECK(releaser != gettid());
    SAY("%ld released it after %ld laps", releaser, laps);
}
