// A thread made by a bare clone. The kernel writes its id in two places, and clears one when it exits.
#include "support/mapping.h"
#include "support/thread.h"

enum { STACK_SIZE = 64 * 1024 };

static atomic_int for_parent;
static atomic_int for_child = -1;
static atomic_int seen_by_child;

static int child(void *argument) {
    seen_by_child = *(atomic_int *)argument;
    return 0;
}

static int start(void) {
    for_child = -1;
    int flags = CLONE_AS_THREAD | CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID;
    char *stack = map_private(STACK_SIZE);
    int tid = clone(child, stack + STACK_SIZE, flags, &for_child, &for_parent, NULL, &for_child);
    CHECK(tid > 0 && for_parent == tid);
    return tid;
}

int main(void) {
    int tid = start();
    sleep_until(&for_child, 0);
    CHECK(seen_by_child == tid);

    // No syscall marks the moment at which this thread sees the kernel's write.
    tid = start();
    SAY("%ld laps until %d was gone", spin_until(&for_child, 0), tid);
    CHECK(seen_by_child == tid);
}
