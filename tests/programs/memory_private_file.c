// A private mapping of a file: its offset, its zeroed tail, and the fault beyond the end.
#include "support/mapping.h"
#include "support/process.h"

static volatile char *view;

static void read_past_the_end(void) {
    SAY("%d", view[2 * PAGE]);
}

int main(void) {
    static char data[2 * PAGE + 100];
    fill_random(data, sizeof data);
    int fd = create_file("data", 0);
    CHECK(write(fd, data, sizeof data) == sizeof data && unlink("data") == 0);
    view = map_checked(NULL, 3 * PAGE, READ_WRITE, MAP_PRIVATE, fd, PAGE);
    CHECK(memcmp((char *)view, data + PAGE, PAGE + 100) == 0 && view[PAGE + 100] == 0);
    view[0] ^= 1;
    char on_disk;
    CHECK(pread(fd, &on_disk, 1, PAGE) == 1 && on_disk == data[PAGE]);
    say_digest("view", (char *)view, 2 * PAGE);
    expect_killed(start_child(read_past_the_end), SIGBUS);
}
