// Two processes pass a turn back and forth by spinning on shared memory.
// test: both-levels
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

static atomic_int *turn;

static void play_second(void) {
    SAY("%ld laps in the child", take_turns(turn, 1));
}

int main(void) {
    turn = map_shared(PAGE);
    pid_t child = start_child(play_second);
    SAY("%ld laps in the parent", take_turns(turn, 0));
    expect_exit(child, 0);
    CHECK(*turn == 2 * TURNS_EACH);
}
