/* A pointer into an array outlives the array's growth.
 * Expect: use-after-free */
#include <stdlib.h>
#include <string.h>

struct symbol {
    const char *name;
    int (*handler)(int);
};
static struct symbol *symbols;
static int count;
static char *volatile spacers[100];

static int twice(int x) {
    return 2 * x;
}

__attribute__((noinline)) static struct symbol *define(const char *name) {
    symbols = realloc(symbols, (count + 1) * sizeof *symbols); /* guilty */
    symbols[count] = (struct symbol){name, twice};
    return &symbols[count++];
}

int main(void) {
    struct symbol *first = define("first");
    for (int i = 0; i < 100; i++) {
        spacers[i] = strdup("some other text");
        define("other");
    }
    return first->handler(0);
}
