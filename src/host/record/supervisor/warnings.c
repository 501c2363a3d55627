#include "host/record/supervisor/warnings.h"

#include "host/base/heap.h"
#include "host/base/names.h"

_Static_assert(MAX_SPACES == 4096 && MAX_THREADS == 131072 && MAX_FILES == 65536 && MAX_SITES == MIB &&
                   MAX_OBJECTS == 16384 && ARRAY_BYTES == 4 * GIB,
               "the messages give these limits");

static bool is_new(enum warning warning, uint64_t detail) {
    static VECTOR(uint64_t) printed;
    uint64_t key = detail << 8 | warning;
    VECTOR_EACH(item, &printed) {
        if (*item == key) {
            return false;
        }
    }
    VECTOR_PUSH(&printed, key);
    return true;
}

static const char *plain_text(enum warning warning) {
    switch (warning) {
    case WARNING_SET_ID:
        return "starts a program that gains privileges, which runs unrecorded";
    case WARNING_PID_NAMESPACE:
        return "starts a child in a new pid namespace, which runs unrecorded";
    case WARNING_TOO_MANY_PROCESSES:
        return "starts a child that runs unrecorded, as 4096 processes are being recorded already";
    case WARNING_UNTRACEABLE:
        return "starts a program that runs unrecorded, as ptrace cannot attach to it";
    case WARNING_LEGACY_SYSCALL:
        return "makes a 32-bit syscall, which fails while recording";
    case WARNING_REFUSED_DEVICE:
        return "is told that a GPU or similar device is missing, as what it writes cannot be recorded";
    case WARNING_REFUSED_SHARING:
        return "is refused memory to share with a display or sound server, and should do without";
    case WARNING_DEVICE_MAPPING:
        return "maps a device; replay will diverge if that memory changes by itself";
    case WARNING_TOO_MANY_THREADS:
        return "is refused a thread, as it has 131072 already";
    case WARNING_TOO_MANY_PAGES:
        return "has over 1 TiB of writable memory in use; replay may miss changes to what lies above that";
    case WARNING_TOO_MANY_FILES:
        return "maps a file past the limit of 65535 files, or of a million trapped instructions in them; "
               "replay "
               "will diverge if that code uses rdrand or rdpid, so record a shorter run";
    case WARNING_NOT_ISOLATED:
        return "changes its user, but can still reach the recorder's memory for the old one, as it is in "
               "another "
               "IPC namespace or kernel.shmmni is too low";
    default:
        return "maps more files and shared areas at once than can be followed, which is about 10000; replay "
               "will "
               "diverge if one of the rest is shared or written";
    }
}

void warnings_print(uint32_t pid, enum warning warning, uint64_t detail) {
    if (!is_new(warning, detail)) {
        return;
    }
    const char *syscall = syscall_name((uint32_t)detail);
    if (warning == WARNING_UNKNOWN_SYSCALL) {
        report("note: %s is recorded by comparing memory, which is slow", syscall);
    } else if (warning == WARNING_UNKNOWN_IOCTL) {
        report("note: ioctl %#lx is recorded by comparing memory, which is slow", detail);
    } else if (warning == WARNING_REFUSED_SYSCALL) {
        report("note: a call of %s cannot be recorded, and fails as it would on an older kernel", syscall);
    } else {
        report("process %u %s", pid, plain_text(warning));
    }
}
