/* sendfile, splice, tee and copy_file_range. What they move never passes through the program's memory, so if
 * it goes to one of the recording's outputs, the trace has to hold it. A plain file is read again afterwards.
 * A pipe or a socket is peeked at beforehand. Anything else would not give the same bytes twice, and is
 * copied by hand. */
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/signals/signals.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/files.h"
#include "guest/recorder/syscalls/writes.h"

#define TRANSFER_BYTES (64 * KIB)
#define NO_OFFSET UINT64_MAX

/* A call's arguments, by what they mean. */
struct transfer {
    int input;
    int output;
    uint64_t input_offset; /* addresses, or 0 */
    uint64_t output_offset;
    uint64_t *length;
    uint32_t flags;
    mode_t input_mode;
    mode_t output_mode;
};

static struct transfer transfer_of(struct call *call) {
    uint64_t *argument = call->argument;
    switch (call->number) {
    case SYS_sendfile:
        return (struct transfer){(int)argument[1], (int)argument[0], argument[2], .length = &argument[3]};
    case SYS_tee:
        return (struct transfer){(int)argument[0], (int)argument[1], .length = &argument[2],
                                 .flags = (uint32_t)argument[3]};
    default:
        return (struct transfer){(int)argument[0], (int)argument[2], argument[1],
                                 argument[3],      &argument[4],     .flags = (uint32_t)argument[5]};
    }
}

/* Whether the kernel will answer at once, and move nothing. */
static bool is_futile(const struct call *call, const struct transfer *transfer) {
    const uint32_t known_flags = SPLICE_F_MOVE | SPLICE_F_NONBLOCK | SPLICE_F_MORE | SPLICE_F_GIFT;
    bool is_from_pipe = S_ISFIFO(transfer->input_mode);
    bool is_to_pipe = S_ISFIFO(transfer->output_mode);
    bool has_right_ends =
        call->number == SYS_tee      ? is_from_pipe && is_to_pipe
        : call->number == SYS_splice ? is_from_pipe || is_to_pipe
        : call->number == SYS_sendfile
            ? !is_from_pipe && (is_to_pipe || S_ISREG(transfer->input_mode) || S_ISCHR(transfer->input_mode))
            : false;
    long output_flags = sys(SYS_fcntl, transfer->output, F_GETFL);
    return !has_right_ends || *transfer->length == 0 || (transfer->flags & ~known_flags) ||
           (sys(SYS_fcntl, transfer->input, F_GETFL) & O_ACCMODE) == O_WRONLY ||
           (output_flags & O_ACCMODE) == O_RDONLY || (!is_to_pipe && (output_flags & O_APPEND)) ||
           (is_to_pipe && transfer->output_offset != 0) ||
           (transfer->input_offset != 0 && sys(SYS_lseek, transfer->input, 0, SEEK_CUR) < 0);
}

static bool has_lasting_contents(int input, const struct stat *status) {
    struct statfs system;
    if (S_ISREG(status->st_mode) && status->st_blocks == 0 && sys(SYS_fstatfs, input, &system) == 0) {
        return status->st_size != 0 && system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC;
    }
    return S_ISREG(status->st_mode) || S_ISBLK(status->st_mode);
}

/* Returns 0 once the descriptor is ready, or else the call's result. */
static int64_t await(int descriptor, short events, bool may_wait) {
    struct pollfd state = {descriptor, events, 0};
    if (sys(SYS_poll, &state, 1, 0) == 1) {
        return 0;
    }
    int64_t result =
        may_wait ? call_blocking(SYS_poll, (const uint64_t[6]){as_address(&state), 1, UINT64_MAX}) : -EAGAIN;
    /* Unlike poll, the program's call is made again if the signal's action asks for that. */
    const struct thread *thread = thread_current();
    if (result == -EINTR && signals_of(thread)->has_held &&
        (thread->process->actions[signals_of(thread)->held.si_signo].flags & SA_RESTART)) {
        return RESULT_RESTART;
    }
    return result > 0 ? 0 : result;
}

static bool is_nonblocking(int descriptor) {
    return (sys(SYS_fcntl, descriptor, F_GETFL) & O_NONBLOCK) != 0;
}

static int64_t await_input(const struct transfer *transfer) {
    bool is_from_pipe = S_ISFIFO(transfer->input_mode);
    bool heeds_flag = is_from_pipe || S_ISSOCK(transfer->input_mode);
    bool is_in_a_hurry = (heeds_flag && (transfer->flags & SPLICE_F_NONBLOCK)) ||
                         is_nonblocking(transfer->input) ||
                         (is_from_pipe && is_nonblocking(transfer->output));
    return await(transfer->input, POLLIN, !is_in_a_hurry);
}

/* Gets the input's next bytes by way of a pipe, so that it fails as it would for the program. From a pipe
 * they are only copied. The token is held, so the program's code never sees the two descriptors. */
static int64_t fetch(const struct transfer *transfer, uint64_t *offset, uint8_t *bytes) {
    uint64_t size = min_u64(*transfer->length, TRANSFER_BYTES);
    if (S_ISSOCK(transfer->input_mode)) {
        return sys(SYS_recvfrom, transfer->input, bytes, size, MSG_PEEK | MSG_DONTWAIT);
    }
    int ends[2];
    long result = sys(SYS_pipe2, ends, O_CLOEXEC | O_NONBLOCK);
    if (result != 0) {
        return -EMFILE;
    }
    result = S_ISFIFO(transfer->input_mode)
                 ? sys(SYS_tee, transfer->input, ends[1], size, SPLICE_F_NONBLOCK)
                 : sys(SYS_splice, transfer->input, offset, ends[1], NULL, size, 0);
    /* A pipe may hold packets, of which a read takes one. */
    for (long done = 0, got = 1; done < result && got > 0; done += got) {
        got = sys(SYS_read, ends[0], bytes + done, result - done);
    }
    sys(SYS_close, ends[0]);
    sys(SYS_close, ends[1]);
    return result;
}

/* The call itself is the program's own, but for no more than has been seen. */
static void transfer_after_peeking(struct call *call, const struct transfer *transfer, uint8_t *bytes) {
    int64_t seen;
    do {
        call->result = await_input(transfer);
        if (call->result != 0) {
            return;
        }
        seen = fetch(transfer, NULL, bytes);
    } while (seen == -EAGAIN);
    if (seen > 0) {
        *transfer->length = (uint64_t)seen;
        call->transferred = bytes;
    }
    /* Looking at a socket has cleared its error. */
    if (seen < 0 && S_ISSOCK(transfer->input_mode)) {
        call->result = seen;
        return;
    }
    call_perform(call);
}

static int64_t write_fetched(struct call *call, int output, const uint8_t *bytes, int64_t size) {
    int64_t done = 0;
    while (done < size) {
        int64_t written = sys(SYS_write, output, bytes + done, size - done);
        if (written == -EAGAIN) {
            await(output, POLLOUT, true);
        } else if (written < 0 && written != -EINTR) {
            return done > 0 ? done : written;
        }
        done += written > 0 ? written : 0;
    }
    call->transferred = bytes;
    return done;
}

/* What has been fetched cannot be put back. So it waits for the output first, and takes no more than the page
 * that is then sure to fit. */
static void transfer_by_hand(struct call *call, const struct transfer *transfer, uint8_t *bytes) {
    uint64_t offset = 0;
    if (transfer->input_offset != 0 && !user_read(&offset, transfer->input_offset, sizeof offset)) {
        call->result = -EFAULT;
        return;
    }
    bool may_wait = !is_nonblocking(transfer->output) && !(transfer->flags & SPLICE_F_NONBLOCK);
    if ((call->result = await_input(transfer)) != 0 ||
        (call->result = await(transfer->output, POLLOUT, may_wait)) != 0) {
        return;
    }
    *transfer->length =
        min_u64(*transfer->length, S_ISREG(transfer->output_mode) ? TRANSFER_BYTES : PAGE_BYTES);
    int64_t size = fetch(transfer, transfer->input_offset != 0 ? &offset : NULL, bytes);
    if (size == -EMFILE) {
        call_perform(call);
        return;
    }
    call->result = size > 0 ? write_fetched(call, transfer->output, bytes, size) : size;
    if (call->result > 0 && transfer->input_offset != 0) {
        user_write(transfer->input_offset, &offset, sizeof offset);
    }
}

static void transfer_to_output(struct call *call, struct transfer *transfer) {
    struct stat input = {0};
    files_examine((uint32_t)transfer->input, &input);
    transfer->input_mode = input.st_mode;
    call->input_offset = NO_OFFSET;
    if (input.st_mode != 0 &&
        (call->number == SYS_copy_file_range || has_lasting_contents(transfer->input, &input))) {
        call->input_offset = (uint64_t)sys(SYS_lseek, transfer->input, 0, SEEK_CUR);
        if (transfer->input_offset != 0) {
            user_read(&call->input_offset, transfer->input_offset, sizeof call->input_offset);
        }
        call_perform(call);
        return;
    }
    uint8_t *bytes = buffers_allocate(call, TRANSFER_BYTES);
    if (bytes == NULL || input.st_mode == 0 || is_futile(call, transfer)) {
        call_perform(call);
    } else if (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)) {
        transfer_after_peeking(call, transfer, bytes);
    } else {
        transfer_by_hand(call, transfer, bytes);
    }
}

void perform_transfer(struct call *call) {
    struct transfer transfer = transfer_of(call);
    struct write_target target;
    writes_inspect(call, (uint32_t)transfer.output, &target);
    transfer.output_mode = target.status.st_mode;
    call->may_block = target.may_block || (target.tag == 0 && call->output_stream == 0);
    if (call->output_stream != 0) {
        transfer_to_output(call, &transfer);
    } else {
        call_perform(call);
    }
    if (call->result > 0) {
        objects_announce_change(target.tag, 0, WHOLE_FILE);
    }
}

static void record_bytes(const struct call *call, const uint8_t *bytes, int64_t size) {
    struct bytes_record record = {.address = call->output_stream};
    event_add(RECORD_OUTPUT_BYTES, &record, sizeof record, bytes, (size_t)size);
}

void record_transfer(struct call *call) {
    if (call->output_stream == 0 || call->result <= 0) {
        return;
    }
    if (call->transferred != NULL) {
        record_bytes(call, call->transferred, call->result);
        return;
    }
    uint8_t *bytes = call->input_offset == NO_OFFSET ? NULL : buffers_allocate(call, TRANSFER_BYTES);
    int input = transfer_of(call).input;
    for (int64_t done = 0, size = 0; done < call->result; done += size) {
        size = bytes == NULL
                   ? 0
                   : sys(SYS_pread64, input, bytes, min_u64(TRANSFER_BYTES, (uint64_t)(call->result - done)),
                         call->input_offset + (uint64_t)done);
        if (size <= 0) {
            messages_warn(WARNING_LOST_OUTPUT, call->number);
            return;
        }
        record_bytes(call, bytes, size);
    }
}
