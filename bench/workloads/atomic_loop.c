// Usage: atomic_loop PERIOD
//
// The worst case for finding a fingerprint: a short loop whose registers are the same on every lap.
#include "timer.h"

#include <stdio.h>
#include <stdlib.h>

// Reaches zero after the last lap, so that the loop need never load it into a register.
static long counter = -100000000;

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: atomic_loop PERIOD\n", stderr);
        return EXIT_FAILURE;
    }
    set_timer(strtol(argv[1], NULL, 10));
    __asm__ volatile("1: lock incq %0; jnz 1b" : "+m"(counter) : : "cc");
    set_timer(0);
    printf("%d\n", ticks);
}
