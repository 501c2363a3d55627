// A blocked signal stays pending, merges with its like, and arrives as soon as it is unblocked.
#include "support/signals.h"

HANDLER(check_mask) {
    CHECK(is_blocked(SIGUSR1) && is_blocked(SIGUSR2) && is_blocked(SIGHUP) && !is_blocked(SIGTERM));
    const sigset_t *interrupted = &((ucontext_t *)context)->uc_sigmask;
    CHECK(sigismember(interrupted, SIGHUP) && !sigismember(interrupted, SIGUSR2));
    SAY("signal %d from %d", number, info->si_pid);
    signals_counted++;
}

int main(void) {
    struct sigaction action = {
        .sa_sigaction = check_mask, .sa_flags = SA_SIGINFO, .sa_mask = set_of(SIGUSR2)};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    block(SIGHUP);
    block(SIGUSR1);
    CHECK(raise(SIGUSR1) == 0 && raise(SIGUSR1) == 0 && is_pending(SIGUSR1) && signals_counted == 0);
    unblock(SIGUSR1);
    CHECK(signals_counted == 1 && !is_pending(SIGUSR1) && !is_blocked(SIGUSR1) && !is_blocked(SIGUSR2));

    // Ignoring a signal discards it even while it is blocked.
    CHECK(raise(SIGHUP) == 0 && is_pending(SIGHUP));
    signal(SIGHUP, SIG_IGN);
    CHECK(!is_pending(SIGHUP));

    block(SIGKILL);
    block(SIGSTOP);
    CHECK(!is_blocked(SIGKILL) && !is_blocked(SIGSTOP));
    CHECK_FAILS(sigprocmask(99, &action.sa_mask, NULL), EINVAL);
    CHECK_FAILS(syscall(SYS_rt_sigprocmask, SIG_BLOCK, 1L, NULL, 8L), EFAULT);
}
