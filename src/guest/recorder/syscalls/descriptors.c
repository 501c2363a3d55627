/* fcntl, and keeping track of which descriptors are copies of the recording's stdout and stderr. */
#include <fcntl.h>

#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/files.h"

enum { FCNTL_GET_OWNER_UIDS = 17, FCNTL_GET_DELEGATION = 1039 };

static void set_tag(uint64_t descriptor, uint8_t tag) {
    if ((uint32_t)descriptor < TAGGED_DESCRIPTORS) {
        thread_current()->process->output_tags[(uint32_t)descriptor] = tag;
    }
}

void record_duplicate(struct call *call) {
    uint32_t original = (uint32_t)call->argument[0];
    if (call_succeeded(call)) {
        set_tag((uint64_t)call->result,
                original < TAGGED_DESCRIPTORS ? thread_current()->process->output_tags[original] : 0);
    }
}

/* Closing may give up the token, and another thread may by now have put a copy of an output in its place. */
static void review_tag(uint32_t descriptor) {
    struct stat status;
    uint8_t tag = descriptor < TAGGED_DESCRIPTORS ? thread_current()->process->output_tags[descriptor] : 0;
    if (tag != 0 && (files_examine(descriptor, &status) != 0 ||
                     !inode_keys_equal(inode_key_of(&status), TABLES->outputs[tag - 1]))) {
        set_tag(descriptor, 0);
    }
}

void record_close(struct call *call) {
    review_tag((uint32_t)call->argument[0]);
}

void record_close_range(struct call *call) {
    uint64_t last = min_u64((uint32_t)call->argument[1], TAGGED_DESCRIPTORS);
    for (uint64_t descriptor = (uint32_t)call->argument[0]; call_succeeded(call) && descriptor <= last;
         descriptor++) {
        review_tag((uint32_t)descriptor);
    }
}

void perform_fcntl(struct call *call) {
    switch ((int)call->argument[1]) {
    case F_SETFL:
        /* Any other descriptor may be a copy of this one. */
        if (call->argument[2] & O_DIRECT) {
            files_forget(0, UINT32_MAX);
        }
        break;
    case F_SETLK:
    case F_OFD_SETLK:
        call->may_block = mode_may_block(MAY_STALL);
        break;
    case F_GETLK:
    case F_OFD_GETLK:
        call->may_block = mode_may_block(MAY_STALL);
        buffers_declare(call, &call->argument[2], sizeof(struct flock), EXTENT_WHOLE);
        break;
    case FCNTL_GET_OWNER_UIDS:
    case FCNTL_GET_DELEGATION:
    case F_GETOWN_EX:
    case F_GET_RW_HINT:
    case F_GET_FILE_RW_HINT:
        buffers_declare(call, &call->argument[2], sizeof(uint64_t), EXTENT_WHOLE);
        break;
    case F_SETLKW:
    case F_OFD_SETLKW:
        call->may_block = true;
        break;
    default:
        break;
    }
    call_perform(call);
}

void record_fcntl(struct call *call) {
    if ((int)call->argument[1] == F_DUPFD || (int)call->argument[1] == F_DUPFD_CLOEXEC) {
        record_duplicate(call);
    }
}
