/* A copy of a record shares its name, and both are destroyed.
 * Expect: double-free */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct record {
    char *name;
    int age;
};
static struct record records[2];

__attribute__((noinline)) static void duplicate(struct record *to, const struct record *from) {
    *to = *from; /* guilty */
}

__attribute__((noinline)) static void destroy(struct record *record) {
    free(record->name);
}

int main(void) {
    records[0] = (struct record){strdup("Ada"), 36};
    duplicate(&records[1], &records[0]);
    for (int i = 0; i < 300; i++)
        printf("%s %d\n", records[i % 2].name, i);
    destroy(&records[0]);
    destroy(&records[1]);
}
