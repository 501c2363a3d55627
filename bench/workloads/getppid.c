// Usage: getppid COUNT
//
// Nothing but the cheapest of syscalls, which shows what the recorder adds to each one.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **words) {
    long sum = 0;
    for (long left = count == 2 ? strtol(words[1], NULL, 10) : 0; left > 0; left--) {
        sum += getppid();
    }
    printf("%ld\n", sum);
}
