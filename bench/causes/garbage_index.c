/* A freed header is only read, and the index that it gives fails much later.
 * Expect: use-after-free */
#include <stdio.h>
#include <stdlib.h>

struct header {
    long magic[3];
    long slot;
};
static long slots[16];
static long chosen;
static long *volatile scratch;

__attribute__((noinline)) static void discard(struct header *header) {
    free(header); /* guilty */
}

int main(void) {
    struct header *volatile header = calloc(1, sizeof *header);
    header->slot = 3;
    discard(header);
    scratch = malloc(4 * sizeof(long));
    for (int i = 0; i < 4; i++)
        scratch[i] = 1L << 36;
    chosen = header->slot;
    for (int i = 0; i < 2000; i++)
        printf("%d\n", i);
    return ++((volatile long *)slots)[chosen];
}
