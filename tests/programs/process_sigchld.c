// SIGCHLD reaches a parent that is busy, and ignoring it reaps children unseen.
#include "support/process.h"
#include "support/signals.h"

static volatile pid_t reported;

HANDLER(on_child) {
    CHECK(info->si_code == CLD_EXITED && info->si_status == 9);
    reported = info->si_pid;
    signals_counted++;
}

static void leave(void) {
    _exit(9);
}

int main(void) {
    handle(SIGCHLD, on_child, 0);
    for (int i = 1; i <= 3; i++) {
        pid_t child = start_child(leave);
        SAY("%lu laps", spin_until_counted(i));
        CHECK(reported == child);
        expect_exit(child, 9);
    }
    signal(SIGCHLD, SIG_IGN);
    start_child(leave);
    CHECK_FAILS(wait(NULL), ECHILD);
}
