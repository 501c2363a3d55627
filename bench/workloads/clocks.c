// Usage: clocks clock_gettime|rdtsc COUNT
//
// Reads the time over and over, which natively takes no syscall.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <x86intrin.h>

int main(int count, char **words) {
    if (count != 3) {
        return 2;
    }
    int uses_counter = strcmp(words[1], "rdtsc") == 0;
    unsigned long sum = 0;
    for (long left = strtol(words[2], NULL, 10); left > 0; left--) {
        struct timespec now;
        if (uses_counter) {
            sum += __rdtsc();
        } else {
            clock_gettime(CLOCK_MONOTONIC, &now);
            sum += now.tv_nsec;
        }
    }
    printf("%lu\n", sum);
}
