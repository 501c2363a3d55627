/* A failed search gives -1, which is used as an index.
 * Expect: heap-overflow */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long *volatile counts;
static const char *names[] = {"red", "green", "blue"};

__attribute__((noinline)) static int find(const char *name) {
    for (int i = 0; i < 3; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1; /* guilty */
}

int main(int count, char **words) {
    counts = calloc(3, sizeof(long));
    counts[find(words[0])] += 5 + count; /* guilty */
    for (int i = 0; i < 3; i++)
        printf("%ld\n", counts[i]);
    free(counts);
}
