// Usage: compute THREADS MEBIBYTES PERIOD
//
// Makes that much memory resident, then shares a fixed amount of work among one or two threads, which make
// no syscall. Each thread writes to 1 MiB of the memory. Prints the seconds that the work took.
#include "timer.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MEBIBYTE = 1 << 20, TABLE_WORDS = MEBIBYTE / sizeof(uint64_t), TOTAL_STEPS = 400000000 };

static long steps_each;

static void *work(void *memory) {
    uint64_t *table = memory;
    uint64_t state = 1;
    for (long step = 0; step < steps_each; step++) {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        table[state % TABLE_WORDS] += state;
    }
    return NULL;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static _Noreturn void fail(const char *message) {
    fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
    long threads = argc == 4 ? strtol(argv[1], NULL, 10) : 0;
    if (threads != 1 && threads != 2) {
        fail("usage: compute 1|2 MEBIBYTES PERIOD");
    }
    long size = strtol(argv[2], NULL, 10) * MEBIBYTE;
    char *heap = size >= threads * MEBIBYTE ? malloc(size) : NULL;
    if (heap == NULL) {
        fail("compute: cannot work in that much memory");
    }
    memset(heap, 1, size);
    steps_each = TOTAL_STEPS / threads;

    double started = now();
    set_timer(strtol(argv[3], NULL, 10));
    pthread_t other;
    if (threads == 2 && pthread_create(&other, NULL, work, heap + MEBIBYTE) != 0) {
        fail("compute: cannot start a thread");
    }
    work(heap);
    if (threads == 2) {
        pthread_join(other, NULL);
    }
    set_timer(0);
    printf("%f seconds, result %d, %d ticks\n", now() - started, heap[0] + heap[size - 1], ticks);
    free(heap);
}
