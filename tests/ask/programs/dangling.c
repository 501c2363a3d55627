// A library for Python to call, which keeps a pointer to what it has freed.
#include <stdlib.h>

struct holder {
    int *number;
};

static struct holder *holder;

void hold(void) {
    static int number = 7;
    holder = malloc(sizeof *holder);
    holder->number = &number;
}

void drop(void) {
    free(holder); /* frees */
}

int look(void) {
    return *holder->number; // NOLINT(clang-analyzer-unix.Malloc)
}
