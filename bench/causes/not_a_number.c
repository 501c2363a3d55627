/* A zero weight makes a NaN, which an assertion meets after much arithmetic.
 * Expect: bad-value */
#include <assert.h>

static double weights[8], result;

__attribute__((noinline)) static void set_up(int count) {
    for (int i = 0; i < count; i++)
        weights[i] = (i - 3) / 2.0 * (i != 5); /* guilty */
}

int main(int count, char **words) {
    set_up(7 + count);
    for (int round = 0; round < 50; round++)
        for (int i = 0; i < 8; i++)
            result = result * 0.5 + weights[i] / weights[i];
    assert(result == result);
}
