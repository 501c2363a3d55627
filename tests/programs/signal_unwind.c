// The unwinder walks from a handler, through its frame, into the interrupted function and its caller.
// test: both-levels
#include "support/signals.h"

#include <execinfo.h>

static void *volatile caller;

HANDLER(walk) {
    if (caller == NULL) {
        return;
    }
    void *frames[32] = {0};
    int count = backtrace(frames, COUNT(frames));
    bool met_pc = false;
    bool met_caller = false;
    for (int i = 0; i < count; i++) {
        met_pc |= frames[i] == (void *)SAVED(RIP);
        met_caller |= met_pc && frames[i] == caller;
    }
    CHECK(met_caller);
    SAY_BYTES(frames);
    caller = NULL;
}

static __attribute__((noinline)) void interrupt_in(void (*step)(void)) {
    long laps = 0;
    for (caller = __builtin_return_address(0); caller != NULL; laps++) {
        step();
    }
    SAY("%ld laps", laps);
}

static void nothing(void) {
}
static void quick_syscall(void) {
    getppid();
}
static void blocking_syscall(void) {
    pause();
}

int main(void) {
    // The first call loads the unwinder, which a handler must not do.
    void *frame = NULL;
    CHECK(backtrace(&frame, 1) == 1);
    use_alternate_stack(0);
    for (int i = 0; i < 2; i++) {
        start_ticking(walk, SA_RESTART | (i == 0 ? 0 : SA_ONSTACK), 2000);
        interrupt_in(nothing);
        interrupt_in(quick_syscall);
        interrupt_in(blocking_syscall);
    }
    stop_ticking();
}
