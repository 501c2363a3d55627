// Transfers far larger than any buffer of the recorder's.
#include "support/mapping.h"
#include "support/process.h"

enum { SIZE = 24 << 20, PIPED = 1 << 20 };

int main(void) {
    char *data = map_private(SIZE);
    char *copy = map_private(SIZE);
    for (int offset = 0; offset < SIZE; offset += SIZE / 8) {
        fill_random(data + offset + 1, 65536);
    }
    int fd = create_file("large", 0);
    CHECK(write(fd, data, SIZE) == SIZE && pread(fd, copy, SIZE, 0) == SIZE);
    CHECK(memcmp(data, copy, SIZE) == 0);
    // What was read stays in the trace, whatever becomes of the file.
    CHECK(ftruncate(fd, 0) == 0);
    say_digest("file", copy + SIZE / 2, 65536);

    struct pipe_ends ends = make_pipe();
    pid_t child = fork_checked();
    if (child == 0) {
        CHECK(write(ends.write, data + 1, PIPED) == PIPED);
        return 0;
    }
    for (ssize_t done = 0; done < PIPED;) {
        ssize_t count = read(ends.read, copy + done, SIZE - done);
        CHECK(count > 0);
        done += count;
    }
    CHECK(memcmp(data + 1, copy, PIPED) == 0);
    say_digest("pipe", copy, PIPED);
    expect_exit(child, 0);
}
