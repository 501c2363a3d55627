/* Raw system calls. A failure is a negative errno; nothing here touches thread-local storage. */
#pragma once

#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>

#include "core/base/bytes.h"

#define MICROSECOND 1000UL
#define MILLISECOND (1000UL * MICROSECOND)
#define SECOND (1000UL * MILLISECOND)

/* Every call that Reprise makes for itself inside a program comes from this one instruction. */
long sys_call(long number, long a, long b, long c, long d, long e, long f);

#define SYS_PADDED(number, a, b, c, d, e, f, ...)                                                            \
    sys_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* sys(SYS_close, fd): up to six arguments of any integer or pointer type. */
#define sys(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline bool sys_failed(long result) {
    return result < 0 && result > -4096;
}

static inline struct timespec sys_timespec(uint64_t nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

static inline uint64_t sys_nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t sys_clock(clockid_t clock) {
    struct timespec time = {0};
    sys(SYS_clock_gettime, clock, &time);
    return sys_nanoseconds(time);
}

/* Sleeps while *word is `expected`. Works across processes. Returns -ETIMEDOUT once `timeout` passes. */
static inline long futex_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout) {
    struct timespec limit = sys_timespec(timeout);
    return sys(SYS_futex, word, FUTEX_WAIT, expected, &limit);
}

/* Returns how many sleepers it woke. */
static inline long futex_wake(_Atomic uint32_t *word, int count) {
    return sys(SYS_futex, word, FUTEX_WAKE, count);
}

/* The kernel's sigaction, which is not libc's. */
struct kernel_sigaction {
    uint64_t handler;
    uint64_t flags;
    uint64_t restorer;
    uint64_t mask;
};

#define KERNEL_SA_RESTORER 0x04000000UL
#define SIGNAL_BIT(number) (1UL << ((number)-1))

/* The return address of a real signal handler. */
void sys_signal_return(void);
