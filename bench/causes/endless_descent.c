/* Two functions call each other, and odd numbers step over the base case.
 * Expect: stack-overflow */
#include <stdio.h>

__attribute__((noinline)) static long sum_even(long n);

__attribute__((noinline)) static long sum_odd(long n) {
    volatile long here = n;
    return sum_even(n - 1) + here; /* guilty */
}

static long sum_even(long n) {
    volatile long here = n;
    if (n == 0) /* guilty */
        return 0;
    return sum_odd(n - 1) + here;
}

int main(int count, char **words) {
    printf("%ld\n", sum_even(10 + count));
}
