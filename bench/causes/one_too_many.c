/* A loop writes one element too many, into the allocator's size of the next block.
 * Expect: heap-overflow */
#include <stdio.h>
#include <stdlib.h>

static long *volatile rows[20];
static volatile int width = 5;

__attribute__((noinline)) static void clear(long *row, int count) {
    for (int i = 0; i <= count; i++)
        row[i] = i * 1000003L; /* guilty */
}

int main(void) {
    for (int i = 0; i < 20; i++)
        rows[i] = malloc(width * sizeof(long));
    clear(rows[11], width);
    for (int i = 0; i < 500; i++)
        printf("%ld\n", rows[11][i % 5]);
    for (int i = 0; i < 20; i++)
        free(rows[i]);
}
