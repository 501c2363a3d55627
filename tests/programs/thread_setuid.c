// glibc carries out setuid by signalling every thread, spinning or asleep, and waiting for each to answer.
#include "support/thread.h"

int main(void) {
    start_bystanders();
    for (int i = 0; i < 3; i++) {
        CHECK(setuid(getuid()) == 0);
        SAY("%d at lap %ld", getpid(), bystander_laps);
    }
}
