/* A pointer to a local structure is kept after its function returns.
 * Expect: bad-value */
#include <stdio.h>

struct options {
    const char *name;
    long level[5];
};
static struct options *volatile current;

__attribute__((noinline)) static void configure(void) {
    struct options options = {"default", {3}};
    current = &options; /* guilty */
}

__attribute__((noinline)) static void compute(void) {
    volatile long scratch[32];
    for (int i = 0; i < 32; i++)
        scratch[i] = i + 100;
}

int main(void) {
    configure();
    compute();
    puts(current->name);
}
