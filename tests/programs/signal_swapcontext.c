// A timer's handler switches between two user-level threads, so frames return out of order.
#include "support/mapping.h"
#include "support/signals.h"

enum { STACK_SIZE = 256 * 1024 };

static ucontext_t contexts[2];
static volatile int running;
static volatile long laps[2];

HANDLER(switch_over) {
    int from = running;
    running = 1 - from;
    signals_counted++;
    CHECK(swapcontext(&contexts[from], &contexts[1 - from]) == 0);
}

static void second(void) {
    unblock(SIGALRM);
    for (;;) {
        laps[1]++;
    }
}

int main(void) {
    CHECK(getcontext(&contexts[1]) == 0);
    contexts[1].uc_stack = (stack_t){.ss_sp = map_private(STACK_SIZE), .ss_size = STACK_SIZE};
    // swapcontext sets the mask before it changes stack, and no tick may come in between.
    sigaddset(&contexts[1].uc_sigmask, SIGALRM);
    makecontext(&contexts[1], second, 0);
    start_ticking(switch_over, 0, 2000);
    while (signals_counted < 8 || laps[1] == 0) {
        laps[0]++;
    }
    block(SIGALRM);
    CHECK(running == 0 && signals_counted % 2 == 0);
    SAY("%ld and %ld laps", laps[0], laps[1]);
}
