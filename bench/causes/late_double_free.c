/* A block is freed twice unnoticed, and is later given to two owners.
 * Expect: double-free */
#include <stdlib.h>

struct item {
    struct item *next;
    long *value;
};
static void *volatile blocks[10];
static struct item *volatile items[12];
static long zero;

int main(void) {
    for (int i = 0; i < 10; i++)
        blocks[i] = malloc(16);
    for (int i = 0; i < 9; i++)
        free(blocks[i]);
    free(blocks[7]); /* guilty */
    for (int i = 0; i < 10; i++) {
        items[i] = malloc(16);
        items[i]->value = i < 9 ? &zero : NULL;
    }
    long sum = 0;
    for (int i = 0; i < 9; i++)
        sum += *items[i]->value;
    return (int)sum;
}
