// Blocked signals can be taken as data, from a signalfd or by sigtimedwait.
#include "support/process.h"
#include "support/signals.h"

#include <sys/signalfd.h>

static void signal_parent(void) {
    usleep(1000);
    CHECK(kill(getppid(), SIGTERM) == 0);
}

int main(void) {
    sigset_t set = set_of(SIGTERM);
    sigaddset(&set, SIGRTMIN);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
    int fd = signalfd(-1, &set, 0);
    int value = random_value();
    for (int i = 0; i < 3; i++) {
        CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = value + i}) == 0);
    }

    struct signalfd_siginfo taken[2];
    CHECK(read(fd, taken, sizeof taken) == sizeof taken && taken[0].ssi_int == value &&
          taken[1].ssi_int == value + 1);
    SAY_BYTES(taken);
    siginfo_t info;
    CHECK(sigtimedwait(&set, &info, &(struct timespec){0}) == SIGRTMIN &&
          info.si_value.sival_int == value + 2);
    CHECK_FAILS(sigtimedwait(&set, &info, &(struct timespec){.tv_nsec = 1000000}), EAGAIN);

    pid_t child = start_child(signal_parent);
    CHECK(read(fd, taken, sizeof taken) == sizeof taken[0]);
    CHECK(taken[0].ssi_signo == SIGTERM && (pid_t)taken[0].ssi_pid == child && !is_pending(SIGTERM));
    expect_exit(child, 0);
    SAY_BYTES(taken);
}
