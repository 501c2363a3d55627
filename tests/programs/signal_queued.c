// Real-time signals queue with their values, and arrive in the order sent.
#include "support/process.h"
#include "support/signals.h"

enum { BURST = 40 };

static int base;

HANDLER(check_order) {
    CHECK(info->si_code == SI_QUEUE && info->si_value.sival_int == base + signals_counted);
    signals_counted++;
}

static void send_burst(pid_t target, int number, int first) {
    for (int i = 0; i < BURST; i++) {
        CHECK(sigqueue(target, number, (union sigval){.sival_int = base + first + i}) == 0);
    }
}

static void send_to_parent(void) {
    send_burst(getppid(), SIGRTMIN, 2 * BURST);
}

int main(void) {
    base = random_value();
    struct sigaction action = {
        .sa_sigaction = check_order, .sa_flags = SA_SIGINFO, .sa_mask = set_of(SIGRTMIN)};
    sigaddset(&action.sa_mask, SIGRTMAX);
    CHECK(sigaction(SIGRTMIN, &action, NULL) == 0 && sigaction(SIGRTMAX, &action, NULL) == 0);

    // The lower number goes first, though it was sent last.
    CHECK(sigprocmask(SIG_BLOCK, &action.sa_mask, NULL) == 0);
    send_burst(getpid(), SIGRTMAX, BURST);
    send_burst(getpid(), SIGRTMIN, 0);
    CHECK(signals_counted == 0 && sigprocmask(SIG_UNBLOCK, &action.sa_mask, NULL) == 0);
    CHECK(signals_counted == 2 * BURST);

    pid_t child = start_child(send_to_parent);
    SAY("%lu laps for %d", spin_until_counted(3 * BURST), base);
    expect_exit(child, 0);
}
