/* Each program here has one classic bug, which -DFIXED takes out. It fails by a status other than 0, by a
 * signal or by hanging. Threads do unequal amounts of unrelated work first, as in a real program, so a window
 * of a few instructions is open once among some hundred thousand, and natively all but never at the wrong
 * moment. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef FIXED
#define IS_FIXED true
#else
#define IS_FIXED false
#endif

/* Five instructions a round, and no syscall. */
static inline void work(unsigned rounds) {
    uint64_t value = rounds;
    for (unsigned round = 0; round < rounds; round++) {
        value = value * 6364136223846793005 + round;
        __asm__ volatile("" : "+r"(value) : : "memory");
    }
}

static inline void expect(bool condition, const char *complaint) {
    if (!condition) {
        fprintf(stderr, "FAILED: %s\n", complaint);
        _exit(1);
    }
}

static inline pthread_t start(void *(*function)(void *), uintptr_t argument) {
    pthread_t thread;
    expect(pthread_create(&thread, NULL, function, (void *)argument) == 0, "no thread could be started");
    return thread;
}

/* Runs two functions side by side, and tells each how many rounds of work to do first. */
static inline void run_pair(void *(*first)(void *), void *(*second)(void *)) {
    pthread_t threads[] = {start(first, 20000), start(second, 90000)};
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

/* Runs many threads that are alike, and then an odd one that has more work to do first. */
static inline void run_crowd(unsigned count, void *(*alike)(void *), void *(*odd)(void *)) {
    pthread_t threads[100];
    for (unsigned index = 0; index < count; index++) {
        threads[index] = index + 1 < count ? start(alike, 100 + 3000 * (index % 8)) : start(odd, 90000);
    }
    for (unsigned index = 0; index < count; index++) {
        pthread_join(threads[index], NULL);
    }
}

static inline void work_as_told(const void *argument) {
    work((unsigned)(uintptr_t)argument);
}

static inline void lock_if_fixed(pthread_mutex_t *mutex) {
    if (IS_FIXED) {
        pthread_mutex_lock(mutex);
    }
}

static inline void unlock_if_fixed(pthread_mutex_t *mutex) {
    if (IS_FIXED) {
        pthread_mutex_unlock(mutex);
    }
}
