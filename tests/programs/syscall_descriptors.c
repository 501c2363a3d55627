// Descriptor numbers are the program's alone: the recorder neither takes one nor loses its own.
#include "support/process.h"

#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

int main(void) {
    CHECK(syscall(SYS_close_range, 3, ~0U, 0) == 0);
    for (int expected = 3; expected < 40; expected++) {
        CHECK(dup(0) == expected);
    }
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    int highest = (int)limit.rlim_cur - 1;
    CHECK_FAILS(fcntl(highest, F_GETFD), EBADF);
    CHECK(dup2(0, highest) == highest && close(highest) == 0);
    for (int fd = 3; fd < 1024; fd++) {
        CHECK((close(fd) == 0) == (fd < 40));
    }

    struct pipe_ends ends = make_pipe();
    CHECK(ends.read == 3 && ends.write == 4);
    send_value(ends.write, 1);
    int queued = 0;
    CHECK(ioctl(ends.read, FIONREAD, &queued) == 0 && queued == sizeof(int));

    int fd = create_file("locked", 100);
    struct flock lock = {.l_type = F_WRLCK, .l_len = 10};
    CHECK(fd == 5 && fcntl(fd, F_SETLKW, &lock) == 0 && flock(fd, LOCK_EX) == 0);
    pid_t child = fork_checked();
    if (child == 0) {
        CHECK(fcntl(fd, F_GETLK, &lock) == 0 && lock.l_pid == getppid() && dup(0) == 6);
        SAY("locked by %d", lock.l_pid);
        return 0;
    }
    expect_exit(child, 0);
}
