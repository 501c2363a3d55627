// Calls that a table of syscalls is unlikely to describe still have their outputs recorded.
#include "support/check.h"

#include <linux/random.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

int main(void) {
    CHECK_FAILS(syscall(9999), ENOSYS);
    CHECK_FAILS(syscall(-2), ENOSYS);
    int fd = open("/dev/urandom", O_RDONLY);
    int entropy = -1;
    CHECK(ioctl(fd, RNDGETENTCNT, &entropy) == 0 && entropy >= 0);
    CHECK(ioctl(fd, _IO('z', 99), &entropy) == -1);

    int value = random_value();
    int copy = 0;
    if (process_vm_readv(getpid(), &(struct iovec){&copy, sizeof copy}, 1,
                         &(struct iovec){&value, sizeof value}, 1, 0) > 0) {
        CHECK(copy == value);
    }
    char file_system[64] = "";
    long result = syscall(SYS_sysfs, 2, 0, file_system);
    CHECK((result == 0) == (file_system[0] != '\0'));
    SAY("%d %d %s", entropy, copy, file_system);
}
