// A program enters new namespaces, changes its root, and has a child that is the first of a pid namespace.
#include "support/process.h"
#include "support/signals.h"

#include <sched.h>

static void act_as_init(void) {
    CHECK(getpid() == 1 && raise(SIGTERM) == 0);
    pid_t child = fork_checked();
    if (child == 0) {
        raise(SIGTERM);
    }
    expect_killed(child, SIGTERM);
    SAY("%d in %d", random_value(), child);
}

int main(void) {
    skip_unless(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWUTS | CLONE_NEWNET) == 0 &&
                    sethostname("box", 3) == 0,
                "user namespaces");
    CHECK(chroot(".") == 0 && access("/proc", F_OK) != 0);
    start_ticking(count_signal, 0, 1000);
    SAY("%lu", spin_until_counted(3));
    stop_ticking();

    CHECK(unshare(CLONE_NEWPID) == 0);
    pid_t child = start_child(act_as_init);
    expect_exit(child, 0);
    SAY("%d", child);
}
