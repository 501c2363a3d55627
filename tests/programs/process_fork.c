// A tree of processes, each with its own copy of memory, and the ways to wait for them.
#include "support/process.h"

#include <sys/resource.h>

static int inherited;

static void grandchild(void) {
    SAY("grandchild %d has %d", getpid(), inherited);
}

static void child(void) {
    inherited++;
    expect_exit(start_child(grandchild), 0);
    _exit(5);
}

int main(void) {
    int original = random_value();
    inherited = original;
    pid_t children[] = {start_child(child), start_child(child), start_child(child)};
    siginfo_t info;
    CHECK(waitid(P_PID, children[0], &info, WEXITED | WNOWAIT) == 0 && info.si_status == 5);
    for (size_t i = 0; i < COUNT(children); i++) {
        int status;
        struct rusage usage;
        pid_t ended = wait4(-1, &status, 0, &usage);
        CHECK(ended > 0 && WEXITSTATUS(status) == 5);
        SAY("%d ended after %ld faults", ended, usage.ru_minflt);
    }
    CHECK_FAILS(wait(NULL), ECHILD);
    CHECK(inherited == original);
}
