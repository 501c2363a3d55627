/* A pointer passes through an int.
 * Expect: bad-value */
#include <stdio.h>
#include <string.h>

struct event {
    int cookie;
};
static struct event queue[4];

__attribute__((noinline)) static void post(int slot, void *data) {
    queue[slot].cookie = (int)(long)data; /* guilty */
}

int main(int count, char **words) {
    post(count, strdup("payload"));
    puts((char *)(long)queue[count].cookie);
}
