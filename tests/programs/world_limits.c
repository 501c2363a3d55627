// Low limits on descriptors and address space leave a program what it asked for, also after an exec.
#include "support/mapping.h"
#include "support/process.h"
#include "support/signals.h"

#include <sys/resource.h>

#define MEGABYTE (1L << 20)

int main(int argc, char **argv) {
    (void)argv;
    if (argc == 1) {
        CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){200 * MEGABYTE, 200 * MEGABYTE}) == 0);
    }
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur == 200 * MEGABYTE);
    CHECK(munmap(map_private(100 * MEGABYTE), 100 * MEGABYTE) == 0);
    CHECK(mmap(NULL, 300 * MEGABYTE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    if (argc == 1) {
        exec_self("again");
    }

    CHECK(syscall(SYS_close_range, 3, ~0U, 0) == 0 && setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
    start_ticking(count_signal, 0, 1000);
    SAY("%lu", spin_until_counted(3));
    stop_ticking();
}
