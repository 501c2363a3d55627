/* A table keeps a connection that a timer has closed, and a log line reuses its memory.
 * Expect: use-after-free */
#include <stdlib.h>
#include <string.h>

struct peer {
    int descriptor;
};
struct connection {
    long idle;
    char name[24];
    struct peer *peer;
};
static struct connection *table[8];
static char *lines[64];

__attribute__((noinline)) static void reap(void) {
    for (int i = 0; i < 8; i++)
        if (table[i]->idle > 6)
            free(table[i]); /* guilty */
}

__attribute__((noinline)) static int reply(struct connection *connection) {
    return connection->peer->descriptor;
}

int main(void) {
    for (int i = 0; i < 8; i++) {
        table[i] = calloc(1, sizeof *table[i]);
        table[i]->peer = calloc(1, sizeof(struct peer));
        table[i]->idle = i;
    }
    reap();
    for (int i = 0; i < 64; i++)
        lines[i] = strdup("a connection was idle for far too long");
    int total = 0;
    for (int i = 0; i < 8; i++)
        total += reply(table[i]);
    return total + !lines[3];
}
