/* An unsafe signal handler: a timer's handler appends to a log that the program is in the middle of appending
 * to. There is one thread. */
#include <signal.h>
#include <sys/time.h>

#include "race.h"

static volatile char entries[4];
static volatile sig_atomic_t length;
static volatile sig_atomic_t has_ticked;

static void append(char entry) {
    int end = length;
    entries[end] = entry;
    length = end + 1;
}

static void on_timer(int number) {
    (void)number;
    append('t');
    has_ticked = true;
}

int main(void) {
    sigset_t timer;
    sigset_t none;
    sigemptyset(&none);
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    signal(SIGALRM, on_timer);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL);
    work(50000);
    if (IS_FIXED) {
        sigprocmask(SIG_BLOCK, &timer, NULL);
    }
    append('m');
    work(50000);
    sigprocmask(SIG_BLOCK, &timer, NULL);
    while (!has_ticked) {
        sigsuspend(&none);
    }
    expect(length == 2, "an entry was overwritten");
    return 0;
}
