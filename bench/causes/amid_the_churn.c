/* One of a million short-lived strings is too long, and breaks a lasting block.
 * Expect: heap-overflow */
#include <stdlib.h>
#include <string.h>

struct index {
    long *cells;
};
static char *volatile scratch;
static struct index *volatile lasting;
static long cells[4];

__attribute__((noinline)) static void label(long number) {
    scratch = malloc(20);
    memset(scratch, 'a', number == 500000 ? 40 : 20); /* guilty */
    if (number == 500000)
        ((long *)scratch)[3] = 0x21;
    free(scratch);
}

int main(void) {
    scratch = malloc(20);
    lasting = malloc(sizeof *lasting);
    lasting->cells = cells;
    free(scratch);
    for (long i = 0; i < 1000000; i++)
        label(i);
    return (int)lasting->cells[0];
}
