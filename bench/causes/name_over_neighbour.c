/* A name is copied into too small a block, and runs over the next one.
 * Expect: heap-overflow */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct device {
    void (*poll)(void);
};
static char *volatile name;
static struct device *volatile device;
static const char *volatile given = "a very long name for such a small device";

static void poll_device(void) {
    puts("polled");
}

int main(void) {
    name = malloc(16);
    device = malloc(sizeof *device);
    device->poll = poll_device;
    strcpy(name, given); /* guilty */
    for (int i = 0; i < 1000; i++)
        printf("%d\n", i);
    device->poll();
}
