/* A program to ask about: it sorts, searches and allocates for ROUNDS rounds, and calls `hot` CALLS times in
 * all. */
#include <stdio.h>
#include <stdlib.h>

#define ITEMS 50000

struct node {
    struct node *children[2];
    unsigned key;
};

static unsigned long checksum;
static unsigned long rounds_done;

__attribute__((noinline)) unsigned long hot(unsigned long index, const char *label) {
    return index + (unsigned char)*label;
}

__attribute__((noinline)) void rare(unsigned long round) {
    rounds_done = round;
}

static int compare(const void *left, const void *right) {
    const unsigned a = *(const unsigned *)left;
    const unsigned b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

static void work(unsigned *keys, struct node *nodes) {
    struct node *root = NULL;
    for (size_t index = 0; index < ITEMS; index++) {
        checksum = checksum * 6364136223846793005UL + 1442695040888963407UL;
        nodes[index] = (struct node){.key = keys[index] = (unsigned)(checksum >> 33)};
        struct node **place = &root;
        while (*place != NULL) {
            place = &(*place)->children[keys[index] > (*place)->key];
        }
        *place = &nodes[index];
    }
    qsort(keys, ITEMS, sizeof *keys, compare);
    checksum += keys[ITEMS / 2];
}

int main(int count, char **words) {
    if (count != 3) {
        fputs("usage: asked ROUNDS CALLS\n", stderr);
        return 2;
    }
    const unsigned long rounds = strtoul(words[1], NULL, 10);
    const unsigned long calls = strtoul(words[2], NULL, 10);
    for (unsigned long round = 1; round <= rounds; round++) {
        unsigned *keys = malloc(ITEMS * sizeof *keys);
        struct node *nodes = malloc(ITEMS * sizeof *nodes);
        work(keys, nodes);
        free(keys);
        free(nodes);
        for (unsigned long index = 0; index < calls / rounds; index++) {
            checksum += hot(index, "label");
        }
        rare(round);
    }
    printf("%lu %lu\n", checksum, rounds_done);
    return 0;
}
