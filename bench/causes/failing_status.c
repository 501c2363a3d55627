/* A check sets a flag that becomes the exit status much later.
 * Expect: bad-value */
#include <stdio.h>

static int status;

__attribute__((noinline)) static void check(int value) {
    if (value * value == 1369)
        status = 3; /* guilty */
}

int main(void) {
    for (int i = 0; i < 100; i++) {
        check(i);
        printf("%d\n", i);
    }
    return status;
}
