/* A loop runs over an array, and the frame's guard word notices.
 * Expect: stack-overflow */
#include <stdio.h>

/* Flags: -fstack-protector-all */
static volatile int count = 11;

__attribute__((noinline)) static void fill(int *squares) {
    for (int i = 0; i < count; i++)
        squares[i] = i * i; /* guilty */
}

__attribute__((noinline)) static void report(void) {
    int squares[8];
    fill(squares);
    for (int i = 0; i < 8; i++)
        printf("%d\n", squares[i]);
}

int main(void) {
    report();
}
