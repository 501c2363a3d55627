// SIGKILL takes a process in the middle of its turn to run. Those that share its memory carry on, and see
// everything that it wrote.
// test: both-levels
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

static struct {
    volatile long laps;
    atomic_int turn;
} * shared;

// The kernel sends the signal when the timer expires, which takes CPU time, so the victim is running then.
static void count_until_killed(void) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    CHECK(timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) == 0);
    shared->laps = 1;
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 3000000}, NULL) == 0);
    for (;;) {
        shared->laps++;
    }
}

static void survive(void) {
    long waited = take_turns(&shared->turn, 1);
    SAY("the survivor waited %ld laps and sees %ld", waited, shared->laps);
}

int main(void) {
    shared = map_shared(PAGE);
    pid_t survivor = start_child(survive);
    expect_killed(start_child(count_until_killed), SIGKILL);
    long last = shared->laps;
    SAY("killed on lap %ld", last);
    take_turns(&shared->turn, 0);
    expect_exit(survivor, 0);
    CHECK(last > 0 && shared->laps == last);
}
