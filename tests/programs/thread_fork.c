// A child forked from a threaded process has one thread, and a copy of memory from one instant.
#include "support/process.h"
#include "support/thread.h"

#include <spawn.h>

THREAD(say_id) {
    SAY("thread %d of %d", gettid(), getpid());
    return NULL;
}

static void in_child(void) {
    long laps = bystander_laps;
    run_threads(1, say_id);
    CHECK(bystander_laps == laps && gettid() == getpid());
    SAY("forked at lap %ld", laps);
}

THREAD(fork_and_spawn) {
    expect_exit(start_child(in_child), 0);
    pid_t child = 0;
    CHECK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){"again", "spawned", NULL}, environ) ==
          0);
    expect_exit(child, 3);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc == 2) {
        SAY("%s as %d", argv[1], getpid());
        return 3;
    }
    start_bystanders();
    run_threads(2, fork_and_spawn);
    expect_exit(start_child(in_child), 0);
}
