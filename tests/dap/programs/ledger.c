/* Adds up some numbers, and crashes on a pointer that it has cleared. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

struct account {
    int balance;
    unsigned is_open : 1, is_frozen : 1;
    struct account *next;
};

static struct account first, second;
static volatile int handled;

static int square(int number) {
    int result = number * number; /* multiply */
    return result;                /* squared */
} /* square ends */

/* NOLINTNEXTLINE(misc-no-recursion): steps must keep to one of its frames */
static int fibonacci(int depth) {
    if (depth < 2) { /* test depth */
        return depth;
    }
    int sum = fibonacci(depth - 1) + fibonacci(depth - 2); /* recur */
    return sum;                                            /* summed */
}

static void handle(int number) {
    handled = number;
}

int main(int count, char **words) {
    first.next = &second;                                            /* link */
    printf("%s %s\n", count > 1 ? words[1] : "-", getenv("LEDGER")); /* greet */
    fflush(stdout);                                                  /* flush */
    for (int index = 0; index < 10; index++) {                       /* loop */
        first.balance += square(index);                              /* add */
    }
    volatile long spins = 0; /* prepare */
    /* clang-format off */
    while (spins < 3000000) { spins++; } /* spin */
    /* clang-format on */
    second.balance = fibonacci(22); /* fibonacci */
    signal(SIGUSR1, handle);        /* arm */
    raise(SIGUSR1);                 /* raise */
    first.is_frozen = 1;            /* freeze */
    first.is_open = 1;              /* open */
    first.next = NULL;              /* clear */
    fputs("closing\n", stderr);     /* warn */
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): that is the bug */
    return first.next->balance; /* crash */
}
