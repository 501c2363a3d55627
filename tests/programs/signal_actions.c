// sigaction reports what the program installed, resets a one-shot handler, and rejects bad requests.
#include "support/signals.h"

static struct sigaction action_of(int number) {
    struct sigaction action = {0};
    CHECK(sigaction(number, NULL, &action) == 0);
    return action;
}

int main(void) {
    for (int number = 1; number <= SIGSYS; number++) {
        CHECK(action_of(number).sa_handler == SIG_DFL && !is_blocked(number));
    }

    handle(SIGURG, count_signal, SA_RESTART | (int)SA_RESETHAND);
    struct sigaction installed = action_of(SIGURG);
    CHECK(installed.sa_sigaction == count_signal);
    CHECK((installed.sa_flags & (SA_RESTART | SA_ONSTACK | SA_NODEFER)) == SA_RESTART);
    CHECK(raise(SIGURG) == 0 && signals_counted == 1 && action_of(SIGURG).sa_handler == SIG_DFL);
    CHECK(raise(SIGURG) == 0 && signals_counted == 1);

    CHECK_FAILS(sigaction(SIGKILL, &installed, NULL), EINVAL);
    CHECK_FAILS(syscall(SYS_rt_sigaction, NSIG, NULL, &installed, 8L), EINVAL);
    CHECK_FAILS(syscall(SYS_rt_sigaction, SIGUSR1, NULL, &installed, 7L), EINVAL);
    CHECK_FAILS(syscall(SYS_rt_sigaction, SIGUSR1, 1L, NULL, 8L), EFAULT);
    SAY("%d had flags %x", getpid(), installed.sa_flags);
}
