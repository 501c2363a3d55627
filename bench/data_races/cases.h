/* A program of this corpus runs the case that its argument names. A case whose name begins with `racy_` has a
 * race between the lines that are marked with that name; any other is correct. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef void *worker(void *argument);

/* Long enough for another thread to go first. It orders nothing. */
#define PAUSE() usleep(20000)

#define CASE(name)                                                                                           \
    static void name(void);                                                                                  \
    __attribute__((constructor)) static void choose_##name(int count, char **words) {                        \
        chosen = count > 1 && strcmp(words[1], #name) == 0 ? (name) : chosen;                                \
    }                                                                                                        \
    static void name(void)

static void (*chosen)(void);

/* The compiler cannot drop the work that gives the value. */
__attribute__((noinline, unused)) static void use(long value) {
    if (value == -12345) {
        puts("");
    }
}

__attribute__((unused)) static void both(worker *first, worker *second, void *argument) {
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, first, argument);
    pthread_create(&threads[1], NULL, second, argument);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
}

int main(void) {
    if (chosen == NULL) {
        fputs("give the name of a case\n", stderr);
        return 2;
    }
    chosen();
    return 0;
}
