/* A write to a freed block breaks the allocator's list of free ones.
 * Expect: use-after-free */
#include <stdlib.h>

struct counter {
    long hits;
    long misses;
};
static struct counter *volatile counters[4];
static void *volatile kept[16];

int main(void) {
    for (int i = 0; i < 4; i++)
        counters[i] = calloc(1, sizeof(struct counter));
    for (int i = 0; i < 4; i++)
        free(counters[i]);
    counters[3]->hits += 3; /* guilty */
    for (int i = 0; i < 1000; i++)
        free(kept[0] = malloc(200));
    for (int i = 0; i < 16; i++)
        kept[i] = malloc(16);
}
