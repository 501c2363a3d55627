// setns with type 0 takes its meaning from the descriptor, which may be of a pid namespace.
#include "support/process.h"

static int open_namespace(pid_t owner, const char *kind) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/ns/%s", owner, kind);
    int fd = open(path, O_RDONLY);
    CHECK(fd >= 0);
    return fd;
}

static void expect_second_in_namespace(void) {
    CHECK(getpid() == 2 && getppid() == 0);
    SAY("away %d", random_value());
}

// A replay prints this only if the child was recorded.
static void speak(void) {
    SAY("at home %d", random_value());
}

int main(void) {
    int home = open_namespace(getpid(), "pid");
    skip_unless(setns(home, 0) == 0, "the right to change namespaces");
    expect_exit(start_child(speak), 0);

    struct pipe_ends release = make_pipe();
    pid_t first = (pid_t)syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);
    if (first == 0) {
        _exit(receive_value(release.read));
    }
    CHECK(first > 0 && setns(open_namespace(first, "pid"), 0) == 0);
    expect_exit(start_child(expect_second_in_namespace), 0);

    CHECK(setns(open_namespace(first, "uts"), 0) == 0 && setns(home, CLONE_NEWPID) == 0);
    expect_exit(start_child(speak), 0);
    send_value(release.write, 0);
    expect_exit(first, 0);
}
