/* A length that was meant to be in bytes sizes an array on the stack.
 * Expect: stack-overflow */
#include <stdio.h>

static volatile long kibibytes = 64;
static long length;

__attribute__((noinline)) static void configure(void) {
    length = kibibytes * 1024 * 1024; /* guilty */
}

__attribute__((noinline)) static void work(void) {
    char buffer[length];
    snprintf(buffer, length, "%ld", length);
    puts(buffer);
}

int main(void) {
    configure();
    work();
}
