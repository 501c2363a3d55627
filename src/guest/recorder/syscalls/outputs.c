#include "guest/recorder/syscalls/outputs.h"

#include <linux/major.h>
#include <sys/ioctl.h>

/* As st_rdev has it, for a minor number below 256. */
#define DEVICE(major, minor) ((major) << 8 | (minor))
#define MAJOR_OF(device) ((device) >> 8 & 0xfff)

/* Each opening of these is a file of its own, though they all have one inode. */
static bool is_many_in_one(const struct stat *status) {
    return S_ISCHR(status->st_mode) &&
           (status->st_rdev == DEVICE(MEM_MAJOR, 3) || status->st_rdev == DEVICE(TTYAUX_MAJOR, 2));
}

/* /dev/tty, /dev/console and /dev/tty0 stand for some other terminal. */
static bool is_alias(const struct stat *status) {
    return S_ISCHR(status->st_mode) &&
           (status->st_rdev == DEVICE(TTYAUX_MAJOR, 0) || status->st_rdev == DEVICE(TTYAUX_MAJOR, 1) ||
            status->st_rdev == DEVICE(TTY_MAJOR, 0));
}

static uint32_t terminal_stream_of(uint64_t descriptor, const struct stat *status, uint32_t tag) {
    const struct terminals *terminals = &TABLES->terminals;
    uint32_t device = (uint32_t)status->st_rdev;
    if (is_alias(status)
            ? sys(SYS_ioctl, descriptor, TIOCGDEV, &device) != 0
            : MAJOR_OF(device) == UNIX98_PTY_SLAVE_MAJOR && status->st_dev != terminals->file_system) {
        return 0;
    }
    if (tag != 0 && device == terminals->devices[tag - 1]) {
        return tag;
    }
    for (uint32_t stream = 1; stream <= OUTPUT_STREAMS; stream++) {
        if (device == terminals->devices[stream - 1]) {
            return stream;
        }
    }
    return 0;
}

/* The inode says whether a descriptor leads to the recording's output. Its tag says to which of the two if
 * they are the same, and tells our /dev/null from one that the program opened. */
uint32_t outputs_stream_of(uint64_t descriptor, const struct stat *status) {
    uint32_t tag = descriptor < TAGGED_DESCRIPTORS ? thread_current()->process->output_tags[descriptor] : 0;
    if (tag != 0 && inode_keys_equal(TABLES->outputs[tag - 1], inode_key_of(status))) {
        return tag;
    }
    if (is_many_in_one(status)) {
        return 0;
    }
    for (uint32_t stream = 1; stream <= 2 && !is_alias(status); stream++) {
        if (inode_keys_equal(TABLES->outputs[stream - 1], inode_key_of(status))) {
            return stream;
        }
    }
    return S_ISCHR(status->st_mode) && status->st_rdev != 0 ? terminal_stream_of(descriptor, status, tag) : 0;
}
