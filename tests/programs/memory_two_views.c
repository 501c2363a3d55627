// Two overlapping views of one file.
#include "support/mapping.h"

int main(void) {
    int fd = create_file("data", 2 * PAGE);
    volatile int *whole = map_file(fd, 2 * PAGE, MAP_SHARED);
    volatile int *tail = map_checked(NULL, PAGE, READ_WRITE, MAP_SHARED, fd, PAGE);
    volatile int *same = whole + PAGE / sizeof(int);
    int value = random_value();
    *same = value;
    CHECK(*tail == value);
    fill_random((int *)tail + 1, sizeof(int));
    CHECK(same[1] == tail[1]);
    SAY("%d %d", *tail, same[1]);

    // The contents outlast every view.
    CHECK(munmap((void *)whole, 2 * PAGE) == 0 && munmap((void *)tail, PAGE) == 0);
    int *later = map_checked(NULL, PAGE, PROT_READ, MAP_SHARED, fd, PAGE);
    CHECK(*later == value);
    SAY("%d", later[1]);
}
