#include "guest/recorder/syscalls/outputs.h"

#define NULL_DEVICE 0x103

/* The inode says whether a descriptor leads to the recording's output. Its tag says to which of the two if
 * they are the same, and tells our /dev/null from one that the program opened. */
uint32_t outputs_stream_of(uint64_t descriptor, const struct stat *status) {
    uint32_t tag = descriptor < TAGGED_DESCRIPTORS ? thread_current()->process->output_tags[descriptor] : 0;
    if (tag != 0 && inode_keys_equal(TABLES->outputs[tag - 1], inode_key_of(status))) {
        return tag;
    }
    for (uint32_t stream = 1; stream <= 2 && status->st_rdev != NULL_DEVICE; stream++) {
        if (inode_keys_equal(TABLES->outputs[stream - 1], inode_key_of(status))) {
            return stream;
        }
    }
    return 0;
}
