// A process is stopped while it waits for its turn to run. Those that share its memory carry on without it.
// test: both-levels
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

static struct {
    volatile long laps;
    atomic_int finish;
    atomic_int turn;
} * shared;

static void count(void) {
    while (!shared->finish) {
        shared->laps++;
    }
}

static void play_second(void) {
    take_turns(&shared->turn, 1);
}

static void await_progress(void) {
    for (long before = shared->laps; shared->laps == before;) {
    }
}

int main(void) {
    shared = map_shared(PAGE);
    pid_t waiter = start_child(count);
    await_progress();
    stop_child(waiter, SIGSTOP);
    long stopped_at = shared->laps;

    pid_t player = start_child(play_second);
    long waited = take_turns(&shared->turn, 0);
    expect_exit(player, 0);
    CHECK(shared->laps == stopped_at && kill(waiter, SIGCONT) == 0);

    await_progress();
    shared->finish = 1;
    expect_exit(waiter, 0);
    SAY("stopped on lap %ld of %ld; the others waited %ld", stopped_at, shared->laps, waited);
}
