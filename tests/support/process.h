// Starting child processes and checking how they end.
#pragma once

#include "support/check.h"

#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

static inline pid_t fork_checked(void) {
    pid_t child = fork();
    CHECK(child >= 0);
    return child;
}

static inline pid_t start_child(void (*body)(void)) {
    pid_t child = fork_checked();
    if (child == 0) {
        body();
        _exit(0);
    }
    return child;
}

static inline int wait_for(pid_t child, int options) {
    int status = 0;
    CHECK(TEMP_FAILURE_RETRY(waitpid(child, &status, options)) == child);
    return status;
}

static inline void expect_exit(pid_t child, int code) {
    int status = wait_for(child, 0);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == code);
}

static inline void expect_killed(pid_t child, int number) {
    int status = wait_for(child, 0);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == number);
}

static inline void kill_child(pid_t child, int number) {
    CHECK(kill(child, number) == 0);
    expect_killed(child, number);
}

static inline void stop_child(pid_t child, int number) {
    CHECK(kill(child, number) == 0);
    int status = wait_for(child, WUNTRACED);
    CHECK(WIFSTOPPED(status) && WSTOPSIG(status) == number);
}

// Runs this program again with one argument, by which main knows the second run.
static inline _Noreturn void exec_self(const char *argument) {
    execl("/proc/self/exe", "again", argument, NULL);
    check_failed(__FILE__, __LINE__, "exec");
}

// Calls visit on each of the first few cores that the process may use.
static inline void on_each_core(void (*visit)(int core)) {
    cpu_set_t allowed;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    int visited = 0;
    for (int core = 0; core < CPU_SETSIZE && visited < 8; core++) {
        if (CPU_ISSET(core, &allowed)) {
            cpu_set_t one;
            CPU_ZERO(&one);
            CPU_SET(core, &one);
            CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
            visit(core);
            visited++;
        }
    }
    CHECK(visited > 0 && sched_setaffinity(0, sizeof allowed, &allowed) == 0);
}
