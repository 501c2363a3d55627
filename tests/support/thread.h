// Threads and raw futexes.
#pragma once

#include "support/check.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

#define CLONE_AS_THREAD (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM)

// Defines a thread's function, which need not use its argument.
#define THREAD(name) static void *name(__attribute__((unused)) void *argument)

static inline pthread_t start_thread(void *(*body)(void *), long argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, (void *)argument) == 0);
    return thread;
}

static inline long join_thread(pthread_t thread) {
    void *result = NULL;
    CHECK(pthread_join(thread, &result) == 0);
    return (long)result;
}

// Runs body in several threads at once, numbered from 0, and returns the sum of their results.
static inline long run_threads(int count, void *(*body)(void *)) {
    pthread_t threads[count];
    for (int i = 0; i < count; i++) {
        threads[i] = start_thread(body, i);
    }
    long sum = 0;
    for (int i = 0; i < count; i++) {
        sum += join_thread(threads[i]);
    }
    return sum;
}

// Makes no syscall, and returns a count that shows exactly where it was preempted.
static inline long spin_until(const atomic_int *word, int value) {
    long laps = 0;
    while (*word != value) {
        laps++;
    }
    return laps;
}

static inline long futex(atomic_int *word, int operation, int value, long fourth, atomic_int *other,
                         int last) {
    return syscall(SYS_futex, word, operation, value, fourth, other, last);
}

static inline void sleep_until(atomic_int *word, int value) {
    for (int seen = *word; seen != value; seen = *word) {
        futex(word, FUTEX_WAIT, seen, 0, NULL, 0);
    }
}

static volatile long bystander_laps;

static inline void *bystander(void *spins) {
    for (;;) {
        if (spins == NULL) {
            pause();
        } else {
            bystander_laps++;
        }
    }
    return NULL;
}

// Starts two threads that never end: one sleeps, and one spins.
static inline void start_bystanders(void) {
    start_thread(bystander, false);
    start_thread(bystander, true);
    while (bystander_laps == 0) {
        usleep(100);
    }
}

static inline void init_mutex(pthread_mutex_t *mutex, int protocol, int robustness) {
    pthread_mutexattr_t attributes;
    CHECK(pthread_mutexattr_init(&attributes) == 0);
    CHECK(pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED) == 0);
    CHECK(pthread_mutexattr_setprotocol(&attributes, protocol) == 0);
    CHECK(pthread_mutexattr_setrobust(&attributes, robustness) == 0);
    CHECK(pthread_mutex_init(mutex, &attributes) == 0);
}

enum { TURNS_EACH = 6 };

// One of two players, 0 and 1, who advance a counter in turn and wait by spinning.
static inline long take_turns(atomic_int *turn, int player) {
    long laps = 0;
    for (int mine = player; mine < 2 * TURNS_EACH; mine += 2) {
        laps += spin_until(turn, mine);
        CHECK(atomic_fetch_add(turn, 1) == mine);
    }
    return laps;
}
