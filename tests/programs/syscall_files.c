// Reads and writes of a regular file, in their plain, positioned and vectored forms.
#include "support/check.h"

#include <sys/uio.h>

int main(void) {
    char data[256];
    char copy[512] = {0};
    fill_random(data, sizeof data);
    int fd = create_file("data", 0);
    CHECK(write(fd, data, sizeof data) == sizeof data && fsync(fd) == 0);
    CHECK(lseek(fd, 0, SEEK_SET) == 0);
    CHECK(read(fd, copy, sizeof copy) == sizeof data && memcmp(copy, data, sizeof data) == 0);
    CHECK(read(fd, copy, sizeof copy) == 0);
    CHECK(pread(fd, copy + 300, 16, 100) == 16 && memcmp(copy + 300, data + 100, 16) == 0);
    SAY_BYTES(copy);

    // The file ends inside the last piece, whose tail must stay as it was.
    memset(copy, 'x', sizeof copy);
    struct iovec pieces[] = {{copy, 10}, {NULL, 0}, {copy + 20, 400}};
    CHECK(preadv(fd, pieces, 3, 6) == 250 && copy[10] == 'x' && copy[20] == data[16] && copy[260] == 'x');
    SAY_BYTES(copy);
    CHECK(pwritev(fd, pieces, 3, 256) == 410);
    CHECK(readv(fd, pieces, 3) == 410 && preadv2(fd, pieces, 1, 50, 0) == 10);
    SAY_BYTES(copy);
}
