/* A table grows, and its new slots are taken to be empty.
 * Expect: uninitialised */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char **slots;
static char *volatile junk[2];

__attribute__((noinline)) static void grow(int count) {
    slots = realloc(slots, count * sizeof *slots); /* guilty */
}

int main(void) {
    slots = calloc(4, sizeof *slots);
    junk[0] = malloc(2000);
    junk[1] = malloc(8);
    memset(junk[0], 0x55, 2000);
    free(junk[0]);
    grow(64);
    for (int i = 0; i < 64; i++)
        if (slots[i] != NULL)
            puts(slots[i]);
}
