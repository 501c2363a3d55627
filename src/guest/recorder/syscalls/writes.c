#include "guest/recorder/syscalls/writes.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/thread_names.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/files.h"
#include "guest/recorder/syscalls/output_lock.h"
#include "guest/recorder/syscalls/outputs.h"
#include "guest/recorder/syscalls/remote.h"

#define NO_RESULT_YET INT64_MIN
/* How long a process's end waits for a write of another thread's, which may be blocked for good. */
#define LAST_WRITE_PATIENCE (100 * MILLISECOND)
#define LAST_WRITE_INTERVAL (MILLISECOND / 10)

/* The thread's write to one of the outputs, for as long as it is without the token. */
THREAD_PART(struct call *, unrecorded_write_of);
THREAD_PART_STORAGE(unrecorded_write_of);

void writes_inspect(struct call *call, uint64_t descriptor, struct write_target *target) {
    struct stat *status = &target->status;
    target->tag = 0;
    target->may_block = true;
    if (files_examine(descriptor, status) != 0) {
        status->st_mode = 0;
        return;
    }
    call->output_stream = outputs_stream_of((uint32_t)descriptor, status);
    if (S_ISREG(status->st_mode)) {
        bool may_stall = files_may_stall(descriptor, status);
        target->tag = objects_prepare_change(inode_key_of(status));
        target->may_block = target->tag == 0 && may_stall;
    }
}

/* Where the write that has just been made began. */
static uint64_t written_offset(const struct call *call, const struct stat *before) {
    bool has_offset =
        call->number == SYS_pwrite64 || call->number == SYS_pwritev || call->number == SYS_pwritev2;
    if (!has_offset || call->argument[3] == UINT64_MAX) {
        return (uint64_t)(sys(SYS_lseek, call->argument[0], 0, SEEK_CUR) - call->result);
    }
    bool appends = (sys(SYS_fcntl, call->argument[0], F_GETFL) & O_APPEND) ||
                   (call->number == SYS_pwritev2 && (call->argument[5] & RWF_APPEND));
    return appends ? (uint64_t)before->st_size : call->argument[3];
}

static void perform_output(struct call *call) {
    struct call **unrecorded = unrecorded_write_of(thread_current());
    call->result = NO_RESULT_YET;
    *unrecorded = call;
    output_lock_approach();
    call_perform(call);
    *unrecorded = NULL;
}

/* The kernel takes each part of a vector for a whole name. */
static void report_name(const struct call *call, uint32_t tid) {
    if (call->number == SYS_write) {
        thread_names_report_written(tid, call->argument[1], call->argument[2]);
    }
    struct iovec part;
    for (uint64_t index = 0; call->number == SYS_writev && index < call->argument[2]; index++) {
        if (user_read(&part, call->argument[1] + index * sizeof part, sizeof part) && part.iov_len > 0) {
            thread_names_report_written(tid, as_address(part.iov_base), part.iov_len);
        }
    }
}

void perform_write(struct call *call) {
    struct write_target target;
    writes_inspect(call, call->argument[0], &target);
    uint32_t owner = remote_owner_of_memory_file(call->argument[0], &target.status);
    uint32_t space = owner != 0 ? objects_prepare_remote_write(owner) : NO_SLOT;
    call->may_block = target.may_block && owner == 0;
    if (call->output_stream != 0) {
        perform_output(call);
    } else {
        call_perform(call);
    }
    const uint32_t renamed = remote_owner_of_name_file(call->argument[0], &target.status);
    if (renamed != 0 && call_succeeded(call)) {
        report_name(call, renamed);
    }
    if ((target.tag != 0 || space != NO_SLOT) && call->result > 0) {
        uint64_t offset = written_offset(call, &target.status);
        objects_announce_remote_write(space, offset, (uint64_t)call->result);
        objects_announce_change(target.tag, min_u64(offset, (uint64_t)target.status.st_size),
                                offset + (uint64_t)call->result);
    }
}

/* It reads or writes, according to which end of a pipe it is given. */
void perform_vmsplice(struct call *call) {
    if ((sys(SYS_fcntl, call->argument[0], F_GETFL) & O_ACCMODE) == O_RDONLY) {
        buffers_declare_vector(call, &call->argument[1], call->argument[2], EXTENT_RESULT);
        call_perform(call);
    } else {
        perform_write(call);
    }
}

void record_write(struct call *call) {
    if (call->output_stream != 0 && call->result > 0) {
        event_add_range(RECORD_OUTPUT, call->argument[1], call->argument[1] + (uint64_t)call->result,
                        call->output_stream);
    }
}

static void record_vector(const struct call *call, uint64_t vector, int64_t left) {
    struct iovec item;
    for (; left > 0 && user_read(&item, vector, sizeof item); vector += sizeof item) {
        uint64_t size = min_u64(item.iov_len, (uint64_t)left);
        event_add_range(RECORD_OUTPUT, as_address(item.iov_base), as_address(item.iov_base) + size,
                        call->output_stream);
        left -= (int64_t)size;
    }
}

void record_vector_write(struct call *call) {
    if (call->output_stream != 0) {
        record_vector(call, call->argument[1], call->result);
    }
}

/* For sendmsg and sendmmsg. */
void record_message_write(struct call *call) {
    struct mmsghdr item;
    if (call->output_stream != 0 && call->number == SYS_sendmsg &&
        user_read(&item.msg_hdr, call->argument[1], sizeof item.msg_hdr)) {
        record_vector(call, as_address(item.msg_hdr.msg_iov), call->result);
    }
    for (int64_t index = 0; call->output_stream != 0 && call->number == SYS_sendmmsg && index < call->result;
         index++) {
        if (user_read(&item, call->argument[1] + (uint64_t)index * sizeof item, sizeof item)) {
            record_vector(call, as_address(item.msg_hdr.msg_iov), item.msg_len);
        }
    }
}

void writes_end_thread(const struct thread *thread) {
    struct call *call = *unrecorded_write_of(thread);
    if (call == NULL) {
        return;
    }
    const volatile int64_t *result = &call->result;
    for (uint64_t waited = 0; *result == NO_RESULT_YET && waited < LAST_WRITE_PATIENCE;
         waited += LAST_WRITE_INTERVAL) {
        if (!output_lock_was_passed(thread)) {
            return;
        }
        sys(SYS_nanosleep, &(struct timespec){.tv_nsec = LAST_WRITE_INTERVAL});
    }
    if (*result == NO_RESULT_YET) {
        messages_warn(WARNING_UNFINISHED_OUTPUT, 0);
    } else if (call->number == SYS_sendmsg || call->number == SYS_sendmmsg) {
        record_message_write(call);
    } else if (call->number == SYS_write || call->number == SYS_pwrite64 || call->number == SYS_sendto) {
        record_write(call);
    } else {
        record_vector_write(call);
    }
}

void perform_resize(struct call *call) {
    struct stat status = {0};
    bool may_stall = call->number == SYS_truncate ? files_examine_path(call->argument[0], &status)
                                                  : files_examine(call->argument[0], &status) == 0 &&
                                                        files_may_stall(call->argument[0], &status);
    uint32_t tag = S_ISREG(status.st_mode) ? objects_prepare_change(inode_key_of(&status)) : 0;
    call->may_block = tag == 0 && may_stall;
    call_perform(call);
    if (!call_succeeded(call)) {
        return;
    }
    uint64_t size = (uint64_t)status.st_size;
    if (call->number != SYS_fallocate) {
        objects_announce_change(tag, min_u64(size, call->argument[1]), max_u64(size, call->argument[1]));
    } else if (call->argument[1] & (FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE)) {
        objects_announce_change(tag, call->argument[2], WHOLE_FILE);
    } else {
        objects_announce_change(tag, min_u64(size, call->argument[2]), call->argument[2] + call->argument[3]);
    }
}
