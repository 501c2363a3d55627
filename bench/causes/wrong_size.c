/* An array is sized in elements instead of bytes, and breaks the top of the heap.
 * Expect: heap-overflow */
#include <stdlib.h>

static volatile int count = 40;
static double *volatile samples;
static void *volatile later;

__attribute__((noinline)) static size_t bytes_for(int elements) {
    return (size_t)elements + 8; /* guilty */
}

int main(void) {
    samples = malloc(bytes_for(count));
    for (int i = 0; i < count; i++)
        samples[i] = i * 0.37;
    later = malloc(5000);
}
