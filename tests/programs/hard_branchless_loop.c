// A timer ends loops that have no conditional branch: one that counts, and one that does nothing at all.
// test: both-levels
#include "support/signals.h"

static sigjmp_buf escape;
static volatile long laps;

HANDLER(leave) {
    signals_counted++;
    siglongjmp(escape, 1);
}

static void count(void) {
    for (;;) {
        laps++;
    }
}
static void idle(void) {
    for (;;) {
        __asm__ volatile("");
    }
}

static void run_until_timer(void (*loop)(void)) {
    if (sigsetjmp(escape, 1) == 0) {
        ualarm(3000, 0);
        loop();
    }
    SAY("%d: %ld laps", getpid(), laps);
}

int main(void) {
    handle(SIGALRM, leave, 0);
    run_until_timer(count);
    run_until_timer(idle);
    run_until_timer(count);
    CHECK(signals_counted == 3);
}
