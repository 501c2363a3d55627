/* A constructor leaves one member as it was in the block's last life.
 * Expect: uninitialised */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct widget {
    long width, height, depth;
    char *label;
};
static char *volatile junk;

__attribute__((noinline)) static struct widget *make_widget(void) {
    struct widget *widget = malloc(sizeof *widget); /* guilty */
    widget->width = widget->height = widget->depth = 1;
    return widget;
}

int main(void) {
    junk = malloc(32);
    memset(junk, 0x41, 32);
    free(junk);
    struct widget *widget = make_widget();
    if (widget->label != NULL)
        puts(widget->label);
}
