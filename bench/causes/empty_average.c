/* Integer division makes a window of no samples.
 * Expect: bad-value */
#include <stdio.h>

struct statistics {
    int window;
    long total;
};
static struct statistics statistics;
static volatile int period = 250;

__attribute__((noinline)) static void configure(void) {
    statistics.window = period / 1000 * 4; /* guilty */
}

int main(void) {
    configure();
    for (int i = 0; i < 1000; i++)
        statistics.total += printf("%d\n", i);
    printf("%ld\n", statistics.total / statistics.window);
}
