/* A block is freed at the start of a long computation, and used at its end.
 * Expect: use-after-free */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct plan {
    long steps[3];
    const char *title;
};
static struct plan *volatile plan;
static unsigned table[1 << 16];

int main(void) {
    plan = malloc(sizeof *plan);
    plan->title = "done";
    free(plan); /* guilty */
    long *volatile sums = malloc(4 * sizeof(long));
    ((volatile long *)sums)[3] = 17;
    for (unsigned i = 0; i < 60000000; i++)
        table[i * 2654435761U >> 16] += i;
    puts(plan->title);
}
