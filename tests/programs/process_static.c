// A static, stripped executable, with no loader and no symbols to go by.
// test: static stripped
#include "support/process.h"
#include "support/signals.h"
#include "support/thread.h"

THREAD(draw) {
    return (void *)(long)random_value();
}

int main(int argc, char **argv) {
    struct timespec now;
    CHECK(clock_gettime(CLOCK_REALTIME, &now) == 0);
    SAY("%s drew %ld at %ld", argv[argc - 1], run_threads(2, draw), now.tv_nsec);
    if (argc == 1) {
        exec_self("again");
    }
    start_ticking(count_signal, SA_RESTART, 2000);
    SAY("%lu laps", spin_until_counted(2));
}
