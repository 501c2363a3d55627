// Replay echoes what reached the original stdout and stderr, by whatever descriptor, and nothing else.
#include "support/process.h"

#include <sys/uio.h>

int main(void) {
    int out = dup(STDOUT_FILENO);
    CHECK(dprintf(out, "through a copy %d\n", random_value()) > 0);
    CHECK(dprintf(STDERR_FILENO, "on stderr %d\n", random_value()) > 0);
    struct iovec pieces[] = {{"two ", 4}, {"pieces\n", 7}};
    CHECK(writev(STDOUT_FILENO, pieces, 2) == 11);

    CHECK(dup2(create_file("elsewhere", 0), STDOUT_FILENO) == STDOUT_FILENO);
    SAY("into a file");
    CHECK(dup2(STDERR_FILENO, STDOUT_FILENO) == STDOUT_FILENO);
    SAY("descriptor 1 is stderr now");
    CHECK(dup2(out, STDOUT_FILENO) == STDOUT_FILENO);

    // Two processes write at once, and the replay must keep the order in which the lines landed.
    pid_t child = fork_checked();
    for (int i = 0; i < 100; i++) {
        SAY("%d: %d", getpid(), i);
    }
    if (child != 0) {
        expect_exit(child, 0);
    }
}
