// Truncating a file takes away the private copies of its pages, in every process. A snapshot from just before
// must still have them. The heap lies lower, and keeps whoever sends the snapshot's pages busy.
#include "support/mapping.h"

#define HEAP_BYTES (4L << 20)
#define HIGH_PLACE ((void *)0x300010000000)
#define LOW_PLACE ((void *)0x300000000000)

int main(void) {
    char *heap = map_checked(LOW_PLACE, HEAP_BYTES, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(heap, 1, HEAP_BYTES);
    for (int lap = 1; lap <= 24; lap++) {
        int file = create_memfd(PAGE);
        volatile int *copy = map_checked(HIGH_PLACE, PAGE, READ_WRITE, MAP_PRIVATE, file, 0);
        *copy = lap;
        CHECK(usleep(1000) == 0);
        SAY("lap %d", lap);
        SAY("the copy holds %d", *copy);
        CHECK(ftruncate(file, 0) == 0 && munmap((void *)copy, PAGE) == 0 && close(file) == 0);
    }
}
