#include "host/record/warnings.h"

#include "host/base/heap.h"
#include "host/base/names.h"

static bool is_new(const struct message *message) {
    static VECTOR(uint64_t) printed;
    uint64_t key = message->detail << 8 | (uint8_t)message->value;
    VECTOR_EACH(item, &printed) {
        if (*item == key) {
            return false;
        }
    }
    VECTOR_PUSH(&printed, key);
    return true;
}

static const char *plain_text(int64_t warning) {
    switch (warning) {
    case WARNING_SET_ID:
        return "starts a program that gains privileges, which runs unrecorded";
    case WARNING_PID_NAMESPACE:
        return "starts a child in a new pid namespace, which runs unrecorded";
    case WARNING_TOO_MANY_PROCESSES:
        return "starts a child that runs unrecorded, as too many are being recorded already";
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
    default:
        return "maps more files than can be followed; replay will diverge if it shares one";
    }
}

void warnings_print(const struct message *message) {
    if (!is_new(message)) {
        return;
    }
    const char *syscall = syscall_name((uint32_t)message->detail);
    if (message->value == WARNING_UNKNOWN_SYSCALL) {
        report("note: %s is recorded by comparing memory, which is slow", syscall);
    } else if (message->value == WARNING_UNKNOWN_IOCTL) {
        report("note: ioctl %#lx is recorded by comparing memory, which is slow", message->detail);
    } else if (message->value == WARNING_REFUSED_SYSCALL) {
        report("note: a call of %s cannot be recorded, and fails as it would on an older kernel", syscall);
    } else {
        report("process %u %s", message->pid, plain_text(message->value));
    }
}
