// Running part of a test in new namespaces.
#pragma once

#include "support/process.h"

// As root of a user namespace, which can make the other kinds.
static inline void become_root_inside(void) {
    char map[32];
    snprintf(map, sizeof map, "0 %d 1", getuid());
    skip_unless(unshare(CLONE_NEWUSER) == 0, "user namespaces");
    int fd = open("/proc/self/uid_map", O_WRONLY);
    skip_unless(write(fd, map, strlen(map)) > 0 && unshare(CLONE_NEWUTS) == 0, "rights in user namespaces");
    CHECK(close(fd) == 0);
}

static inline pid_t start_child_in(int namespaces, void (*body)(void)) {
    pid_t child = (pid_t)syscall(SYS_clone, namespaces | SIGCHLD, 0, 0, 0, 0);
    CHECK(child >= 0);
    if (child == 0) {
        body();
        _exit(0);
    }
    return child;
}
