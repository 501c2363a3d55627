// Handlers, masks and timers.
#pragma once

#include "support/check.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <ucontext.h>

// Defines a handler, which need not use all of its parameters.
#define HANDLER(name)                                                                                        \
    static void name(__attribute__((unused)) int number, __attribute__((unused)) siginfo_t *info,            \
                     __attribute__((unused)) void *context)

// A register of the interrupted code, inside a handler.
#define SAVED(name) (((ucontext_t *)context)->uc_mcontext.gregs[REG_##name])

typedef void signal_handler(int, siginfo_t *, void *);

static volatile sig_atomic_t signals_counted;

static inline void count_signal(int number, siginfo_t *info, void *context) {
    CHECK(info->si_signo == number && context != NULL);
    __atomic_fetch_add(&signals_counted, 1, __ATOMIC_RELAXED);
}

static inline void handle(int number, signal_handler *handler, int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    CHECK(sigaction(number, &action, NULL) == 0);
}

static inline sigset_t set_of(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static inline void block(int number) {
    sigset_t set = set_of(number);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
}

static inline void unblock(int number) {
    sigset_t set = set_of(number);
    CHECK(sigprocmask(SIG_UNBLOCK, &set, NULL) == 0);
}

static inline bool is_blocked(int number) {
    sigset_t set;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &set) == 0);
    return sigismember(&set, number) == 1;
}

static inline bool is_pending(int number) {
    sigset_t set;
    CHECK(sigpending(&set) == 0);
    return sigismember(&set, number) == 1;
}

// The timer repeats, so a test never depends on being ready for one particular tick. Zero stops it.
static inline void set_timer(int which, long microseconds) {
    struct timeval period = {.tv_usec = microseconds};
    CHECK(setitimer(which, &(struct itimerval){period, period}, NULL) == 0);
}

static inline void start_ticking(signal_handler *handler, int flags, long microseconds) {
    handle(SIGALRM, handler, flags);
    set_timer(ITIMER_REAL, microseconds);
}

static inline void stop_ticking(void) {
    set_timer(ITIMER_REAL, 0);
}

// Makes no syscall, and returns a count that shows exactly where the last signal struck.
static inline unsigned long spin_until_counted(int signals) {
    unsigned long laps = 0;
    while (signals_counted < signals) {
        laps++;
    }
    return laps;
}

static inline stack_t use_alternate_stack(int flags) {
    static char memory[128 * 1024];
    stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory, .ss_flags = flags};
    CHECK(sigaltstack(&stack, NULL) == 0);
    return stack;
}

static inline bool is_running_on(stack_t stack) {
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.ss_sp < stack.ss_size;
}
