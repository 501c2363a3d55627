// A helper that shares our memory stops one of our threads and reads its registers, as a leak checker does.
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/user.h>

static atomic_int sleeper_tid;
static atomic_int may_finish;
static char *sleeper_stack;
static long poked;

THREAD(sleeper) {
    char local = 0;
    sleeper_stack = &local;
    sleeper_tid = gettid();
    sleep_until(&may_finish, 1);
    sleeper_stack = NULL;
    return NULL;
}

static int inspect(void *value) {
    struct user_regs_struct registers;
    pid_t tid = sleeper_tid;
    CHECK(ptrace(PTRACE_ATTACH, tid, NULL, NULL) == 0 && waitpid(tid, NULL, __WALL) == tid);
    CHECK(ptrace(PTRACE_GETREGS, tid, NULL, &registers) == 0);
    CHECK((uintptr_t)sleeper_stack - registers.rsp < 16 * PAGE);
    CHECK(ptrace(PTRACE_POKEDATA, tid, &poked, value) == 0 && ptrace(PTRACE_DETACH, tid, NULL, NULL) == 0);
    return 0;
}

int main(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    pthread_t thread = start_thread(sleeper, 0);
    while (sleeper_tid == 0) {
        usleep(100);
    }
    long value = random_value();
    char *stack = map_private(16 * PAGE);
    expect_exit(clone(inspect, stack + 16 * PAGE,
                      CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED | SIGCHLD, (void *)value),
                0);
    may_finish = 1;
    futex(&may_finish, FUTEX_WAKE, 1, 0, NULL, 0);
    join_thread(thread);
    CHECK(poked == value);
    SAY("%ld", poked);
}
