// After a failed exec the program goes on, still recorded.
#include "support/process.h"

#include <sys/stat.h>
#include <x86intrin.h>

static void expect_failure(const char *path, char *argument, int error) {
    CHECK_FAILS(execv(path, (char *[]){"name", argument, NULL}), error);
    SAY("%s: %d at %llu", path, random_value(), __rdtsc());
}

int main(void) {
    int fd = create_file("junk", 100);
    expect_failure("junk", NULL, ETXTBSY);
    CHECK(close(fd) == 0);
    expect_failure("junk", NULL, ENOEXEC);
    CHECK(chmod("junk", 0600) == 0);
    expect_failure("junk", NULL, EACCES);
    expect_failure("missing", NULL, ENOENT);
    static char too_long[200000];
    memset(too_long, 'x', sizeof too_long - 1);
    expect_failure("/proc/self/exe", too_long, E2BIG);
}
