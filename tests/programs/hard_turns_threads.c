// Two threads pass a turn back and forth by spinning.
// test: both-levels
#include "support/thread.h"

static atomic_int turn;

THREAD(play) {
    return (void *)take_turns(&turn, (int)(long)argument);
}

int main(void) {
    SAY("%ld laps", run_threads(2, play));
    CHECK(turn == 2 * TURNS_EACH);
}
