// Mappings of a file that is nearly all holes show its data, and leave its offset and its locks alone.
#include "support/check.h"
#include "support/mapping.h"
#include "support/process.h"

#define FILE_BYTES (64L << 20)

static const off_t places[] = {0, 4095, 300 << 10, (9 << 20) - 2, FILE_BYTES - sizeof(int)};

static void expect_locked(int file) {
    pid_t child = fork_checked();
    if (child == 0) {
        CHECK_FAILS(lockf(file, F_TEST, 0), EACCES);
        _exit(0);
    }
    expect_exit(child, 0);
}

int main(void) {
    int file = open("sparse", O_RDWR | O_CREAT, 0600);
    for (size_t index = 0; index < sizeof places / sizeof *places; index++) {
        CHECK(pwrite(file, &(int){random_value()}, sizeof(int), places[index]) == sizeof(int));
    }
    CHECK(lockf(file, F_LOCK, 0) == 0 && lseek(file, 7, SEEK_SET) == 7);
    for (int type = MAP_PRIVATE; type >= MAP_SHARED; type--) {
        for (off_t offset = 0; offset <= 8192; offset += 8192) {
            char *bytes = mmap(NULL, FILE_BYTES - offset, PROT_READ | PROT_WRITE, type, file, offset);
            CHECK(bytes != MAP_FAILED);
            say_digest("start", bytes, 10 << 20);
            say_digest("end", bytes + FILE_BYTES - offset - 8192, 8192);
            bytes[(5 << 20) + offset * 99] = (char)random_value();
            CHECK(munmap(bytes, FILE_BYTES - offset) == 0);
        }
    }
    CHECK(lseek(file, 0, SEEK_CUR) == 7);
    expect_locked(file);
}
