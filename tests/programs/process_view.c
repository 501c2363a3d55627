// The program finds itself as it would unrecorded. Its exit status passes through.
// test: exit=42
#include "support/check.h"

#include <limits.h>
#include <sys/auxv.h>

int main(int argc, char **argv) {
    static char text[1 << 16];
    char path[PATH_MAX];
    CHECK(argc == 1 && realpath(argv[0], path) != NULL);
    CHECK(readlink("/proc/self/exe", text, sizeof text) > 0 && strcmp(text, path) == 0);
    CHECK(strcmp((const char *)getauxval(AT_EXECFN), argv[0]) == 0);
    CHECK(read_file("/proc/self/cmdline", text, sizeof text) == strlen(argv[0]) + 1);
    size_t length = read_file("/proc/self/environ", text, sizeof text);
    CHECK(length > 0 && memcmp(text, environ[0], length) == 0);
    read_file("/proc/self/status", text, sizeof text);
    CHECK(strstr(text, "\nTracerPid:\t0\n") != NULL && strstr(text, "\nThreads:\t1\n") != NULL);
    SAY("%s", text);
    say_digest("AT_RANDOM", (const void *)getauxval(AT_RANDOM), 16);
    return 42;
}
