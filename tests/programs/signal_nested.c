// Handlers nest: a signal inside its own handler with SA_NODEFER, and a timer inside the innermost.
#include "support/signals.h"

enum { DEPTH = 5 };

static volatile int depth;

HANDLER(descend) {
    CHECK(!is_blocked(number));
    int mine = ++depth;
    if (mine < DEPTH) {
        CHECK(raise(number) == 0 && signals_counted >= 2);
    } else {
        start_ticking(count_signal, 0, 2000);
        SAY("%lu laps", spin_until_counted(2));
        stop_ticking();
    }
    CHECK(depth-- == mine);
    SAY("frame %d at %p", mine, context);
}

int main(void) {
    handle(SIGUSR1, descend, SA_NODEFER);
    CHECK(raise(SIGUSR1) == 0 && depth == 0 && signals_counted >= 2);
}
