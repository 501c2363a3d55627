/* A history runs over into the global that follows it.
 * Expect: bad-value */
#include <stdio.h>

/* Flags: -fno-toplevel-reorder */
long history[8] = {1};
const char *title = "history";
static volatile int events = 9;

__attribute__((noinline)) static void remember(int index, long value) {
    history[index] = value; /* guilty */
}

int main(void) {
    for (int i = 0; i < events; i++)
        remember(i, 5000 + i);
    puts(title);
}
