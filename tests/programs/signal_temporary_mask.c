// sigsuspend, ppoll, pselect and epoll_pwait swap the mask only while they wait.
#include "support/signals.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

static sigset_t while_waiting;

HANDLER(check_masks) {
    CHECK(is_blocked(SIGUSR2));
    const sigset_t *restored = &((ucontext_t *)context)->uc_sigmask;
    CHECK(sigismember(restored, SIGALRM) && !sigismember(restored, SIGUSR2));
    signals_counted++;
}

static int in_sigsuspend(void) {
    return sigsuspend(&while_waiting);
}
static int in_ppoll(void) {
    return ppoll(NULL, 0, NULL, &while_waiting);
}
static int in_pselect(void) {
    return pselect(0, NULL, NULL, NULL, NULL, &while_waiting);
}
static int in_epoll_pwait(void) {
    return epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, -1, &while_waiting);
}

static void expect_one_signal(int (*wait)(void)) {
    signals_counted = 0;
    CHECK_FAILS(wait(), EINTR);
    CHECK(signals_counted == 1 && is_blocked(SIGALRM) && !is_blocked(SIGUSR2));
}

int main(void) {
    int (*const waits[])(void) = {in_sigsuspend, in_ppoll, in_pselect, in_epoll_pwait};
    while_waiting = set_of(SIGUSR2);
    handle(SIGALRM, check_masks, SA_RESTART);
    block(SIGALRM);
    for (size_t i = 0; i < COUNT(waits); i++) {
        CHECK(raise(SIGALRM) == 0);
        expect_one_signal(waits[i]);
        ualarm(2000, 0);
        expect_one_signal(waits[i]);
    }

    // A descriptor that is ready wins over a pending signal, which stays pending.
    struct pollfd ready = {.fd = make_pipe().write, .events = POLLOUT};
    CHECK(raise(SIGALRM) == 0 && ppoll(&ready, 1, NULL, &while_waiting) == 1);
    CHECK(signals_counted == 1 && is_pending(SIGALRM));
    SAY("%d: %x", getpid(), ready.revents);
}
