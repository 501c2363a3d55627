// CLONE_VM alone makes a separate process that runs in its parent's memory.
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

enum { STACK_SIZE = 256 * 1024 };

static atomic_int turn;
static long child_laps;
static int *mapped_by_child;

static int child(void *value) {
    mapped_by_child = map_private(PAGE);
    *mapped_by_child = *(int *)value;
    child_laps = take_turns(&turn, 1);
    return 5;
}

int main(void) {
    int value = random_value();
    pid_t pid = clone(child, (char *)map_private(STACK_SIZE) + STACK_SIZE, CLONE_VM | SIGCHLD, &value);
    CHECK(pid > 0);
    long laps = take_turns(&turn, 0);
    expect_exit(pid, 5);
    CHECK(*mapped_by_child == value);
    SAY("%d: %ld and %ld laps", value, laps, child_laps);
}
