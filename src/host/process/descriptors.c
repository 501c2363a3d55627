#include "host/process/descriptors.h"

#include "core/base/sys.h"

int descriptors_copy(pid_t pid, int descriptor) {
    const int process = (int)sys(SYS_pidfd_open, pid, 0);
    const int copy = (int)sys(SYS_pidfd_getfd, process, descriptor, 0);
    sys(SYS_close, process);
    return copy;
}
