/* A second free releases the block of whoever has reused the address.
 * Expect: double-free, use-after-free */
#include <stdio.h>
#include <stdlib.h>

struct session {
    char *user;
    long *quota;
};
static char *volatile buffer;
static struct session *volatile session;
static long quota = 5;

int main(void) {
    buffer = malloc(16);
    free(buffer);
    session = malloc(sizeof *session);
    session->quota = &quota;
    free(buffer); /* guilty */
    for (int i = 0; i < 100; i++)
        printf("%d\n", i);
    return (int)*session->quota;
}
