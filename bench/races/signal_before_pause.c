/* A lost signal: it comes from another process between the test of the handler's flag and the call of pause.
 */
#include <signal.h>
#include <sys/wait.h>

#include "race.h"

static volatile sig_atomic_t is_ready;

static void on_ready(int number) {
    (void)number;
    is_ready = true;
}

int main(void) {
    sigset_t ready;
    sigset_t none;
    sigemptyset(&none);
    sigemptyset(&ready);
    sigaddset(&ready, SIGUSR1);
    sigprocmask(SIG_SETMASK, IS_FIXED ? &ready : &none, NULL);
    signal(SIGUSR1, on_ready);
    if (fork() == 0) {
        work(200000);
        kill(getppid(), SIGUSR1);
        _exit(0);
    }
    work(20000);
    while (!is_ready) {
        if (IS_FIXED) {
            sigsuspend(&none);
        } else {
            pause();
        }
    }
    wait(NULL);
    return 0;
}
