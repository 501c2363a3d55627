// A timer with no handler kills the first process inside a loop, and the recorder dies the same way.
// test: signal=ALRM
#include "support/signals.h"

int main(void) {
    SAY("%d starts to spin", getpid());
    set_timer(ITIMER_REAL, 5000);
    spin_until_counted(1);
    CHECK(!"the loop ended");
}
