// Copies made inside the kernel, which write back only their offsets.
#include "support/check.h"

#include <sys/sendfile.h>
#include <sys/uio.h>

int main(void) {
    char data[128];
    fill_random(data, sizeof data);
    int from = create_file("from", 0);
    int to = create_file("to", 0);
    CHECK(write(from, data, sizeof data) == sizeof data);
    off_t offsets[2] = {0, 0};
    CHECK(sendfile(to, from, &offsets[0], 32) == 32 && offsets[0] == 32);
    offsets[1] = 32;
    CHECK(copy_file_range(from, &offsets[0], to, &offsets[1], 32, 0) == 32 && offsets[1] == 64);
    struct pipe_ends ends = make_pipe();
    CHECK(splice(from, &offsets[0], ends.write, NULL, 32, 0) == 32);
    CHECK(vmsplice(ends.write, &(struct iovec){data + 96, 32}, 1, 0) == 32);
    CHECK(splice(ends.read, NULL, to, &offsets[1], 64, 0) == 64 && offsets[1] == 128);
    char copy[128];
    CHECK(pread(to, copy, sizeof copy, 0) == sizeof copy && memcmp(copy, data, sizeof data) == 0);
    SAY_BYTES(copy);
    SAY_BYTES(offsets);
}
