/* Makes no mistake with memory, and ends by dividing by a value that has come a long way. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct order {
    long id;
    long quantity;
};

static volatile long ordered = 6;
static volatile size_t label_bytes = 19;
struct order *archive;

__attribute__((noinline)) static long count(void) {
    return ordered % 3; /* made */
}

int main(int argument_count, char **arguments) {
    char *label = malloc(label_bytes);
    struct order *orders = malloc(4 * sizeof *orders);
    for (long index = 0; index < 4; index++) {
        orders[index].id = index;
        orders[index].quantity = index + argument_count;
    }
    orders[2].quantity = count(); /* stored */
    /* With AVX-512 this is one masked store, whose vector covers the orders too. */
    memset(label, '-', label_bytes);
    archive = malloc(4 * sizeof *orders);
    memcpy(archive, orders, 4 * sizeof *orders * (size_t)argument_count); /* copied */
    archive = realloc(archive, 1 << 20);
    printf("%s %.3s\n", *arguments, label);
    return (int)(100 / archive[2].quantity);
}
