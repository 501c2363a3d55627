#include "host/record/supervisor/trackers.h"
#include "host/process/descriptors.h"

#include <errno.h>
#include <linux/userfaultfd.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* A filter may kill for it, so a child tries. */
static bool try_call(void) {
    const long child = sys(SYS_clone, 0);
    if (child == 0) {
        sys(SYS_prctl, PR_SET_DUMPABLE, 0);
        sys(SYS_exit, sys(SYS_userfaultfd, UFFD_USER_MODE_ONLY) < 0);
    }
    int status = -1;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid((pid_t)child, &status, __WALL)) == child && status == 0;
}

int trackers_are_allowed(void) {
    static bool is_known;
    static bool is_allowed;
    if (!is_known) {
        is_allowed = prctl(PR_GET_SECCOMP) == 0 || try_call();
        is_known = true;
    }
    return is_allowed ? 0 : -1;
}

/* Anything else might give our requests another meaning. */
static bool is_userfaultfd(int descriptor) {
    char path[64];
    char name[32] = {0};
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return readlink(path, name, sizeof name - 1) > 0 && strcmp(name, "anon_inode:[userfaultfd]") == 0;
}

int trackers_hold(struct slot *space, pid_t pid, int descriptor) {
    const int tracker = descriptors_copy(pid, descriptor);
    if (space->tracker >= 0 || !is_userfaultfd(tracker)) {
        sys(SYS_close, tracker);
        return -1;
    }
    space->tracker = tracker;
    return 0;
}

int trackers_register(const struct slot *space, uint64_t start, uint64_t end) {
    struct uffdio_register request = {.range = {start, end - start}, .mode = UFFDIO_REGISTER_MODE_WP};
    return ioctl(space->tracker, UFFDIO_REGISTER, &request);
}

int trackers_unregister(const struct slot *space, uint64_t start, uint64_t end) {
    struct uffdio_range range = {start, end - start};
    return ioctl(space->tracker, UFFDIO_UNREGISTER, &range);
}
