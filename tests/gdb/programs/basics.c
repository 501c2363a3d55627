// Counts to ten, and then crashes if it was given an argument.
#include <stdio.h>
#include <stdlib.h>

int total;
const int constant = 7;

int square(int number) {
    int result = number * number;
    return result;
}

int bump(void) {
    return ++total;
}

int shout(const char *text) {
    return printf("shouting %s\n", text);
}

int crash(const int *pointer) {
    return *pointer; // NOLINT(clang-analyzer-core.NullDereference)
}

int main(int count, char **words) {
    (void)words;
    setlinebuf(stdout);
    for (int lap = 1; lap <= 10; lap++) {
        total += square(lap);
        printf("lap %d total %d\n", lap, total);
    }
    return count > 1 ? crash((const int *)16) : 3;
}

__attribute__((naked)) void trap_twice(void) {
    __asm__("int3; int3; ret");
}

unsigned checksum(const unsigned char *bytes, int count) {
    unsigned sum = 0;
    for (int index = 0; index < count; index++) {
        sum = 31 * sum + bytes[index];
    }
    return sum;
}
