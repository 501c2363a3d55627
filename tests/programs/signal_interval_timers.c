// All three interval timers interrupt a loop, each with its own signal.
#include "support/signals.h"

int main(void) {
    const struct {
        int timer;
        int number;
    } kinds[] = {{ITIMER_REAL, SIGALRM}, {ITIMER_VIRTUAL, SIGVTALRM}, {ITIMER_PROF, SIGPROF}};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        struct itimerval state;
        CHECK(getitimer(kinds[i].timer, &state) == 0 && !timerisset(&state.it_value));
        signals_counted = 0;
        handle(kinds[i].number, count_signal, 0);
        set_timer(kinds[i].timer, 2000);
        SAY("%lu laps", spin_until_counted(2));
        CHECK(setitimer(kinds[i].timer, &(struct itimerval){0}, &state) == 0 &&
              state.it_interval.tv_usec == 2000);
        SAY_BYTES(state);
    }
}
