// posix_spawn, whose child reports a failed exec through shared memory.
#include "support/process.h"

#include <spawn.h>

int main(int argc, char **argv) {
    if (argc > 1) {
        send_value(9, getpid());
        return 4;
    }
    struct pipe_ends ends = make_pipe();
    posix_spawn_file_actions_t actions;
    CHECK(posix_spawn_file_actions_init(&actions) == 0 &&
          posix_spawn_file_actions_adddup2(&actions, ends.write, 9) == 0);
    char *arguments[] = {argv[0], "child", NULL};
    for (int i = 0; i < 3; i++) {
        pid_t child;
        CHECK(posix_spawn(&child, "missing", NULL, NULL, arguments, environ) == ENOENT);
        CHECK(posix_spawn(&child, argv[0], &actions, NULL, arguments, environ) == 0);
        CHECK(receive_value(ends.read) == child);
        expect_exit(child, 4);
        SAY("spawned %d", child);
    }
}
