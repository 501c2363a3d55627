// A handler need not return: it can jump out of a loop, or out of a blocked call.
#include "support/signals.h"

static sigjmp_buf escape;
static volatile long laps;

HANDLER(jump) {
    signals_counted++;
    siglongjmp(escape, 1);
}

static void spin(void) {
    for (;;) {
        laps++;
    }
}

static void sleep_in_read(void) {
    receive_value(make_pipe().read);
}

static void escape_from(void (*trap)(void)) {
    if (sigsetjmp(escape, 1) == 0) {
        unblock(SIGALRM);
        trap();
        CHECK(!"the trap returned");
    }
    CHECK(is_blocked(SIGALRM) && !is_running_on(use_alternate_stack(0)));
    SAY("out after %ld laps", laps);
}

int main(void) {
    block(SIGALRM);
    use_alternate_stack(0);
    for (int i = 0; i < 4; i++) {
        start_ticking(jump, SA_RESTART | (i % 2 == 0 ? 0 : SA_ONSTACK), 2000);
        escape_from(spin);
        escape_from(sleep_in_read);
    }
    CHECK(signals_counted == 8);
}
