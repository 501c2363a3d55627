#include "guest/recorder/base/own_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>

#include "core/base/sys.h"

long own_files_open(const char *path, int flags) {
    long descriptor = sys(SYS_open, path, flags | O_CLOEXEC);
    if (descriptor == -EACCES && sys(SYS_prctl, PR_GET_DUMPABLE) == 0) {
        sys(SYS_prctl, PR_SET_DUMPABLE, 1);
        descriptor = sys(SYS_open, path, flags | O_CLOEXEC);
        sys(SYS_prctl, PR_SET_DUMPABLE, 0);
    }
    return descriptor;
}
