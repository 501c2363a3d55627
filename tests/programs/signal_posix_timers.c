// POSIX timers carry a value, count overruns, and can aim at one thread or start a new one.
#include "support/signals.h"
#include "support/thread.h"

static int value;
static atomic_int notified;

HANDLER(on_expiry) {
    CHECK(info->si_code == SI_TIMER && info->si_value.sival_int == value);
    signals_counted++;
}

static void notify(union sigval sent) {
    notified = sent.sival_int;
}

static timer_t start_timer(clockid_t clock, struct sigevent event, long period) {
    timer_t timer;
    event.sigev_value.sival_int = value;
    CHECK(timer_create(clock, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, period}, {0, 1000000}}, NULL) == 0);
    return timer;
}

int main(void) {
    value = random_value();
    handle(SIGRTMIN, on_expiry, 0);
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN, ._sigev_un._tid = gettid()};
    timer_t timer = start_timer(CLOCK_THREAD_CPUTIME_ID, event, 0);
    SAY("%lu laps", spin_until_counted(1));
    CHECK(timer_delete(timer) == 0);

    block(SIGUSR1);
    timer = start_timer(CLOCK_MONOTONIC,
                        (struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1}, 1000000);
    usleep(5000);
    siginfo_t info;
    sigset_t set = set_of(SIGUSR1);
    CHECK(sigwaitinfo(&set, &info) == SIGUSR1 && info.si_overrun > 0 && timer_delete(timer) == 0);
    SAY("%d overruns", info.si_overrun);

    start_timer(CLOCK_MONOTONIC,
                (struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notify}, 0);
    SAY("%ld laps", spin_until(&notified, value));
}
