/* Calls that change a file. It may be the recording's stdout or stderr, and it may be mapped. */
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/outputs.h"
#include "guest/recorder/syscalls/remote.h"

#define TRANSFER_BYTES (64 * KIB)
#define WHOLE_FILE (1UL << 62)

/* Finds out what a descriptor that is about to be written leads to. Returns its tag if somebody maps it. */
static uint32_t inspect(struct call *call, uint64_t descriptor, struct stat *status) {
    if (sys(SYS_fstat, descriptor, status) != 0) {
        status->st_mode = 0;
        return 0;
    }
    call->output_stream = outputs_stream_of((uint32_t)descriptor, status);
    return S_ISREG(status->st_mode) ? objects_prepare_change(inode_key_of(status)) : 0;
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

void perform_write(struct call *call) {
    struct stat status;
    uint32_t tag = inspect(call, call->argument[0], &status);
    uint32_t owner = remote_owner_of_memory_file(call->argument[0], &status);
    uint32_t space = owner != 0 ? objects_prepare_remote_write(owner) : NO_SLOT;
    call->may_block = !S_ISREG(status.st_mode);
    call_perform(call);
    if ((tag != 0 || space != NO_SLOT) && call->result > 0) {
        uint64_t offset = written_offset(call, &status);
        objects_announce_remote_write(space, offset, (uint64_t)call->result);
        objects_announce_change(tag, min_u64(offset, (uint64_t)status.st_size),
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

static void record_vector(const struct call *call, uint64_t vector) {
    struct iovec item;
    for (int64_t left = call->result; left > 0 && user_read(&item, vector, sizeof item);
         vector += sizeof item) {
        uint64_t size = min_u64(item.iov_len, (uint64_t)left);
        event_add_range(RECORD_OUTPUT, as_address(item.iov_base), as_address(item.iov_base) + size,
                        call->output_stream);
        left -= (int64_t)size;
    }
}

void record_vector_write(struct call *call) {
    if (call->output_stream != 0) {
        record_vector(call, call->argument[1]);
    }
}

void record_message_write(struct call *call) {
    struct msghdr message;
    if (call->output_stream != 0 && user_read(&message, call->argument[1], sizeof message)) {
        record_vector(call, as_address(message.msg_iov));
    }
}

/* Which arguments of a call that moves bytes between descriptors are which. */
struct transfer {
    unsigned input;
    unsigned input_offset;
    unsigned output;
};

static struct transfer transfer_of(const struct call *call) {
    if (call->number == SYS_sendfile) {
        return (struct transfer){1, 2, 0};
    }
    return (struct transfer){0, 1, call->number == SYS_tee ? 1 : 2};
}

static bool find_input_offset(struct call *call, struct transfer transfer) {
    long position = sys(SYS_lseek, call->argument[transfer.input], 0, SEEK_CUR);
    call->input_offset = (uint64_t)position;
    if (position >= 0 && call->argument[transfer.input_offset] != 0) {
        user_read(&call->input_offset, call->argument[transfer.input_offset], sizeof call->input_offset);
    }
    return position >= 0;
}

/* Bytes from a pipe or socket could not be read again for the trace, so they pass through scratch memory. */
static void transfer_by_hand(struct call *call, struct transfer transfer) {
    if (call->number != SYS_splice || call->argument[1] != 0 || call->argument[3] != 0) {
        call->result = -EINVAL;
        return;
    }
    uint8_t *bytes = buffers_allocate(call, TRANSFER_BYTES);
    const struct iovec part = {bytes, min_u64(call->argument[4], TRANSFER_BYTES)};
    uint64_t flags = call->argument[5] & SPLICE_F_NONBLOCK ? RWF_NOWAIT : 0;
    call->result =
        call_blocking(SYS_preadv2, (const uint64_t[6]){call->argument[transfer.input], as_address(&part), 1,
                                                       UINT64_MAX, 0, flags});
    call->transferred = bytes;
    struct pollfd output = {.fd = (int)call->argument[transfer.output], .events = POLLOUT};
    for (int64_t done = 0; done < call->result;) {
        long written = sys(SYS_write, output.fd, bytes + done, call->result - done);
        if (written == -EAGAIN) {
            sys(SYS_poll, &output, 1, -1);
        } else if (written < 0 && written != -EINTR) {
            call->result = done > 0 ? done : written;
        }
        done += written > 0 ? written : 0;
    }
}

void perform_transfer(struct call *call) {
    struct transfer transfer = transfer_of(call);
    struct stat status;
    uint32_t tag = inspect(call, call->argument[transfer.output], &status);
    if (call->output_stream != 0 && !find_input_offset(call, transfer)) {
        transfer_by_hand(call, transfer);
        return;
    }
    call->may_block = !S_ISREG(status.st_mode) || (tag == 0 && call->output_stream == 0);
    call_perform(call);
    if (call->result > 0) {
        objects_announce_change(tag, 0, WHOLE_FILE);
    }
}

static void record_bytes(const struct call *call, const uint8_t *bytes, int64_t size) {
    struct bytes_record record = {.address = call->output_stream};
    event_add(RECORD_OUTPUT_BYTES, &record, sizeof record, bytes, (size_t)size);
}

/* These bytes never pass through the program's memory, so the trace has to hold them. */
void record_transfer(struct call *call) {
    if (call->output_stream == 0 || call->result <= 0) {
        return;
    }
    if (call->transferred != NULL) {
        record_bytes(call, call->transferred, call->result);
        return;
    }
    uint8_t *bytes = buffers_allocate(call, TRANSFER_BYTES);
    uint64_t input = call->argument[transfer_of(call).input];
    for (int64_t done = 0, size = 0; done < call->result; done += size) {
        size = sys(SYS_pread64, input, bytes, min_u64(TRANSFER_BYTES, (uint64_t)(call->result - done)),
                   call->input_offset + (uint64_t)done);
        if (size <= 0) {
            return;
        }
        record_bytes(call, bytes, size);
    }
}

void perform_resize(struct call *call) {
    struct stat status = {0};
    sys(call->number == SYS_truncate ? SYS_stat : SYS_fstat, call->argument[0], &status);
    uint32_t tag = S_ISREG(status.st_mode) ? objects_prepare_change(inode_key_of(&status)) : 0;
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
