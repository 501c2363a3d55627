// A child dies inside a loop that counts in shared memory, so its parent can tell on which lap.
// test: both-levels
#include "support/mapping.h"
#include "support/process.h"

static volatile long *laps;

static void count_forever(void) {
    for (;;) {
        ++*laps;
    }
}

int main(void) {
    laps = map_shared(PAGE);
    for (int i = 0; i < 3; i++) {
        *laps = 0;
        pid_t child = start_child(count_forever);
        while (*laps == 0) {
            usleep(200);
        }
        kill_child(child, SIGTERM);
        long last = *laps;
        usleep(200);
        CHECK(*laps == last);
        SAY("died on lap %ld", last);
    }
}
