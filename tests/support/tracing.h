// Starting a child that is traced, and checking where it stops.
#pragma once

#include "support/process.h"

#include <stddef.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define EVENT_STOP(event) (SIGTRAP | (event) << 8)

#define TRACE(request, tid, address, data) CHECK(ptrace(request, tid, (void *)(address), (void *)(data)) == 0)

// `code` is what follows the low byte of the status.
#define EXPECT_STOP(tid, code) CHECK(wait_for(tid, __WALL) == W_STOPCODE(code))

#define RUN_TO_STOP(request, tid, code)                                                                      \
    do {                                                                                                     \
        TRACE(request, tid, 0, 0);                                                                           \
        EXPECT_STOP(tid, code);                                                                              \
    } while (0)

// The child is stopped before it runs `body`.
static inline pid_t start_tracee(void (*body)(void), long options) {
    pid_t child = fork_checked();
    if (child == 0) {
        TRACE(PTRACE_TRACEME, 0, 0, 0);
        syscall(SYS_kill, getpid(), SIGSTOP);
        body();
        _exit(0);
    }
    EXPECT_STOP(child, SIGSTOP);
    TRACE(PTRACE_SETOPTIONS, child, 0, options);
    return child;
}

static inline void finish_tracee(pid_t child) {
    TRACE(PTRACE_CONT, child, 0, 0);
    expect_exit(child, 0);
}

static inline struct user_regs_struct registers_of(pid_t tid) {
    struct user_regs_struct registers;
    TRACE(PTRACE_GETREGS, tid, 0, &registers);
    return registers;
}

static inline siginfo_t signal_of(pid_t tid) {
    siginfo_t info;
    TRACE(PTRACE_GETSIGINFO, tid, 0, &info);
    return info;
}

static inline long event_message_of(pid_t tid) {
    long message = 0;
    TRACE(PTRACE_GETEVENTMSG, tid, 0, &message);
    return message;
}

#define SET_REGISTER(tid, name, value)                                                                       \
    TRACE(PTRACE_POKEUSER, tid, offsetof(struct user, regs.name), (long)(value))

// Until /proc gives a thread that state.
static inline void await_state(pid_t tid, char state) {
    char path[32];
    char text[512];
    snprintf(path, sizeof path, "/proc/%d/stat", tid);
    while (read_file(path, text, sizeof text) > 0 && strrchr(text, ')')[2] != state) {
        usleep(200);
    }
}
