// Usage: debugged SECONDS CALLS LAPS
//
// Works on a table for SECONDS, passing landmarks on the way. Then makes CALLS calls, and runs a bare loop.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define TABLE_SLOTS (1 << 17)
#define BATCH 100000

#define LANDMARK(name)                                                                                       \
    __attribute__((noinline)) void name(long number) {                                                       \
        __asm__ volatile("# " #name : : "r"(number));                                                        \
    }

LANDMARK(far)
LANDMARK(middle)
LANDMARK(near)
LANDMARK(worked)
LANDMARK(hot)
LANDMARK(called)
LANDMARK(looped)

static uint64_t table[TABLE_SLOTS];
static uint64_t state = 1;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void work_until(double deadline) {
    while (now() < deadline) {
        for (int done = 0; done < BATCH; done++) {
            state = state * 6364136223846793005UL + 1442695040888963407UL;
            uint64_t *slot = &table[(state >> 40) % TABLE_SLOTS];
            if (*slot % 3 == 0) {
                state ^= *slot;
            }
            *slot += state >> 32;
        }
    }
}

int main(int count, char **words) {
    if (count != 4) {
        fputs("Usage: debugged SECONDS CALLS LAPS\n", stderr);
        return EXIT_FAILURE;
    }
    double seconds = strtod(words[1], NULL);
    double end = now() + seconds;
    far(0);
    work_until(end - seconds / 10);
    middle(0);
    work_until(end - seconds / 300);
    near(0);
    work_until(end);
    worked(0);
    for (long call = strtol(words[2], NULL, 10); call > 0; call--) {
        hot(call);
    }
    called(0);
    for (long lap = strtol(words[3], NULL, 10); lap > 0; lap--) {
        __asm__ volatile("");
    }
    looped(0);
    return EXIT_SUCCESS;
}
