// A thread other than the first ends the process, while others spin and sleep.
// test: exit=7
#include "support/thread.h"

THREAD(leave) {
    SAY("%d exits after %ld laps of another thread", gettid(), bystander_laps);
    exit(7);
}

int main(void) {
    start_bystanders();
    run_threads(1, leave);
    CHECK(!"the process outlived exit");
}
