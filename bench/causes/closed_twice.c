/* A file is closed on an error path, and again at the end.
 * Expect: double-free, use-after-free */
#include <stdio.h>

static FILE *input;

__attribute__((noinline)) static int read_header(void) {
    if (fgetc(input) == EOF) {
        fclose(input); /* guilty */
        return -1;
    }
    return 0;
}

int main(void) {
    input = fopen("/dev/null", "r");
    read_header();
    fclose(input);
}
