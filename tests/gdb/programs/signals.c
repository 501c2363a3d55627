// Handles a signal that it sends itself and one from a timer, and then aborts.
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

volatile sig_atomic_t handled;
volatile long laps;

void handle(int number) {
    handled = number;
}

void finish(void) {
    abort();
}

int main(void) {
    signal(SIGUSR1, handle);
    signal(SIGALRM, handle);
    sigqueue(getpid(), SIGUSR1, (union sigval){.sival_int = 42});
    ualarm(2000, 0);
    while (handled != SIGALRM) {
        laps++;
    }
    finish();
}
