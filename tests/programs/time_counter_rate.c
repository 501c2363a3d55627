// rdtsc never goes back, within a process or between two, and keeps pace with the clock however often it is
// read.
#include <time.h>
#include <x86intrin.h>

#include "support/process.h"

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(void) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    double start = seconds();
    unsigned long long first = __rdtsc();
    unsigned long long last = first;
    for (int lap = 0; lap < 200 || seconds() < start + 0.02; lap++) {
        unsigned long long count = __rdtsc();
        CHECK(count >= last);
        last = count;
    }
    if (fork() == 0) {
        for (int lap = 0; lap < 100; lap++) {
            last = __rdtsc();
            CHECK(write(ends[1], &last, sizeof last) == sizeof last);
        }
        _exit(0);
    }
    for (int lap = 0; lap < 100; lap++) {
        CHECK(read(ends[0], &last, sizeof last) == sizeof last);
        _mm_lfence();
        CHECK(__rdtsc() >= last);
    }
    CHECK(wait(NULL) > 0);
    // Any x86-64 counts between 100 million and 10 billion times a second.
    double counted = (double)(__rdtsc() - first);
    CHECK(counted > 1e8 * 0.019 && counted < 1e10 * (seconds() - start));
    printf("%llu\n", last);
}
