// A robust mutex in shared memory outlives an owner that exits, execs or is killed.
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

enum ending { EXITS, EXECS, IS_KILLED };

static struct {
    pthread_mutex_t mutex;
    atomic_int held;
} * shared;

static void outlive(enum ending ending) {
    shared->held = 0;
    pid_t child = fork_checked();
    if (child == 0) {
        CHECK(pthread_mutex_lock(&shared->mutex) == 0);
        shared->held = 1;
        if (ending == EXECS) {
            exec_self("leave");
        }
        if (ending == IS_KILLED) {
            raise(SIGKILL);
        }
        _exit(0);
    }
    SAY("%ld laps until %d held it", spin_until(&shared->held, 1), child);
    CHECK(pthread_mutex_lock(&shared->mutex) == EOWNERDEAD);
    CHECK(pthread_mutex_consistent(&shared->mutex) == 0 && pthread_mutex_unlock(&shared->mutex) == 0);
    CHECK(wait_for(child, 0) == (ending == IS_KILLED ? W_EXITCODE(0, SIGKILL) : 0));
}

int main(int argc, char **argv) {
    if (argc == 2) {
        return strcmp(argv[1], "leave") != 0;
    }
    shared = map_shared(PAGE);
    init_mutex(&shared->mutex, PTHREAD_PRIO_NONE, PTHREAD_MUTEX_ROBUST);
    outlive(EXITS);
    outlive(EXECS);
    outlive(IS_KILLED);
}
