// Runs a tight loop for as many laps as it is told.
#include <stdio.h>
#include <stdlib.h>

volatile long laps;

void lap(long number) {
    laps = number;
}

void forever(void) {
    puts("for ever");
    for (;;) {
    }
}

void finish(void) {
}

int main(int count, char **words) {
    long wanted = count > 1 ? strtol(words[1], NULL, 10) : 0;
    setlinebuf(stdout);
    puts("spinning");
    for (long number = 1; number <= wanted; number++) {
        lap(number);
    }
    finish();
    return 0;
}
