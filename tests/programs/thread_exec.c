// exec from any thread ends the others, and the caller takes over the process's id.
#include "support/process.h"
#include "support/thread.h"

THREAD(replace) {
    CHECK_FAILS(execl("missing", "missing", NULL), ENOENT);
    SAY("%d execs after %ld laps of another thread", gettid(), bystander_laps);
    exec_self("from-thread");
}

int main(int argc, char **argv) {
    char status[4096];
    read_file("/proc/self/status", status, sizeof status);
    CHECK(gettid() == getpid() && strstr(status, "\nThreads:\t1\n") != NULL);
    start_bystanders();
    if (argc == 1) {
        run_threads(1, replace);
        CHECK(!"the first thread outlived exec");
    }
    SAY("%d came %s", getpid(), argv[1]);
    if (strcmp(argv[1], "from-thread") == 0) {
        exec_self("from-leader");
    }
}
