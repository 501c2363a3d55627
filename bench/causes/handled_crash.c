/* A handler prints a report of the crash, and aborts.
 * Expect: null-pointer */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static FILE *log_file;

static void report(int number) {
    fprintf(stderr, "caught signal %d\n", number);
    abort();
}

int main(void) {
    signal(SIGSEGV, report);
    log_file = fopen("/no/such/directory/log", "w"); /* guilty */
    for (int i = 0; i < 100; i++)
        printf("%d\n", i);
    fprintf(log_file, "%d lines\n", 100);
}
