// A bad pointer is the program's error to see, and never a fault inside the recorder.
#include "support/mapping.h"
#include "support/signals.h"

#include <poll.h>
#include <sys/uio.h>

static void reject(void *bad, int file) {
    CHECK_FAILS(syscall(SYS_pread64, file, bad, 8, 0), EFAULT);
    CHECK_FAILS(syscall(SYS_readv, file, bad, 1), EFAULT);
    CHECK_FAILS(preadv(file, &(struct iovec){bad, 8}, 1, 0), EFAULT);
    CHECK_FAILS(syscall(SYS_fstat, file, bad), EFAULT);
    CHECK_FAILS(syscall(SYS_open, bad, O_RDONLY), EFAULT);
    CHECK_FAILS(syscall(SYS_pipe2, bad, 0), EFAULT);
    CHECK_FAILS(syscall(SYS_poll, bad, 1, 0), EFAULT);
    CHECK_FAILS(syscall(SYS_nanosleep, bad, NULL), EFAULT);
    CHECK_FAILS(syscall(SYS_clock_gettime, CLOCK_REALTIME, bad), EFAULT);
    CHECK_FAILS(syscall(SYS_rt_sigaction, SIGUSR1, bad, NULL, 8), EFAULT);
    CHECK_FAILS(syscall(SYS_rt_sigaction, SIGUSR1, NULL, bad, 8), EFAULT);
    CHECK_FAILS(syscall(SYS_rt_sigprocmask, SIG_BLOCK, bad, NULL, 8), EFAULT);
    CHECK_FAILS(syscall(SYS_sigaltstack, bad, NULL), EFAULT);
    CHECK_FAILS(syscall(SYS_execve, bad, NULL, NULL), EFAULT);
    CHECK_FAILS(syscall(SYS_execve, "/proc/self/exe", bad, NULL), EFAULT);
    CHECK_FAILS(syscall(SYS_write, STDOUT_FILENO, bad, 8), EFAULT);
}

int main(void) {
    int file = create_file("data", PAGE);
    send_value(file, random_value());
    char *pages = map_private(2 * PAGE);
    protect(pages + PAGE, PAGE, PROT_NONE);
    reject((void *)8, file);
    reject(pages + PAGE, file);
    reject((void *)-PAGE, file);

    // A read stops short where the buffer does.
    CHECK(syscall(SYS_pread64, file, pages + PAGE - 64, 128, 0) == 64);
    protect(pages, PAGE, PROT_READ);
    CHECK_FAILS(syscall(SYS_uname, pages), EFAULT);
    CHECK_FAILS(syscall(SYS_pread64, file, pages, 8, 0), EFAULT);
    say_digest("page", pages, PAGE);
}
