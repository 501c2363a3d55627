#include "guest/recorder/syscalls/uring_operations.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/falloc.h>
#include <linux/limits.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/async_data.h"
#include "guest/recorder/syscalls/files.h"
#include "guest/recorder/syscalls/uring_cancels.h"

#define APPEND_FLAG 0x10 /* RWF_APPEND */
#define SIGINFO_FIELDS_BYTES 12

struct submission {
    const struct uring_handle *handle;
    struct uring *ring;
    struct sqe *sqe;
    struct request *request;
    struct async_data data;
    bool is_refused;
};

/* How a submission's `addr` and `len` name its data. */
enum data_form { NO_DATA, FLAT, REGISTERED, VECTOR, MESSAGE };

enum operation_kind { UNKNOWN, PLAIN, READS, WRITES, RECEIVES, SENDS };

struct operation {
    uint8_t kind;
    uint8_t form;
    void (*prepare)(struct submission *submission);
};

static struct written_file file_of(const struct submission *submission) {
    const struct uring *ring = submission->ring;
    const uint32_t slot = (uint32_t)submission->sqe->fd;
    if (!(submission->sqe->flags & SQE_FIXED_FILE)) {
        return async_data_inspect(submission->sqe->fd);
    }
    return slot < ring->file_count ? ring->files[slot] : (struct written_file){0};
}

static bool is_registered(const struct submission *submission) {
    const struct sqe *sqe = submission->sqe;
    if (sqe->buf_index >= submission->ring->buffer_count) {
        return false;
    }
    const struct iovec buffer = submission->ring->buffers[sqe->buf_index];
    const uint64_t offset = sqe->addr - as_address(buffer.iov_base);
    return offset < buffer.iov_len && sqe->len <= buffer.iov_len - offset;
}

/* Scratch memory is no registered buffer, so a request that is given any becomes a plain one. */
static void add_flat(struct submission *submission, bool must_be_registered) {
    struct sqe *sqe = submission->sqe;
    const uint64_t address = sqe->addr;
    uint64_t size = sqe->len;
    if (must_be_registered && !is_registered(submission)) {
        submission->request->error = submission->data.is_filled && size != 0 ? EFAULT : 0;
        return;
    }
    async_data_add(&submission->data, &sqe->addr, &size);
    sqe->len = (uint32_t)size;
    if (!must_be_registered || sqe->addr == address) {
        return;
    }
    sqe->buf_index = 0;
    if (sqe->opcode == OP_READ_FIXED || sqe->opcode == OP_WRITE_FIXED) {
        sqe->opcode = sqe->opcode == OP_READ_FIXED ? OP_READ : OP_WRITE;
    } else {
        sqe->ioprio &= (uint16_t)~RECVSEND_FIXED_BUF;
    }
}

static void add_sized_output(struct request *request, uint64_t *address, uint64_t size, const void *length) {
    struct piece *piece = async_data_add_output(request, address, size);
    if (piece != NULL) {
        piece->length = length;
    }
}

#define RETURN_FIELD(field)                                                                                  \
    async_data_return_field(request, original + offsetof(struct msghdr, field), &message->field,             \
                            sizeof message->field)

/* A receiver that goes on puts all this in the buffer that it picks. */
static void add_message(struct submission *submission) {
    struct sqe *sqe = submission->sqe;
    struct request *request = submission->request;
    const uint64_t original = sqe->addr;
    struct msghdr *message = async_data_copy(request, &sqe->addr, sizeof *message);
    if (message == NULL) {
        return;
    }
    if (!(sqe->flags & SQE_BUFFER_SELECT)) {
        async_data_add_vector(&submission->data, (uint64_t *)&message->msg_iov, message->msg_iovlen);
    }
    if (!submission->data.is_filled || (sqe->ioprio & RECV_MULTISHOT)) {
        return;
    }
    if (message->msg_name != NULL) {
        add_sized_output(request, (uint64_t *)&message->msg_name,
                         min_u64(message->msg_namelen, sizeof(struct sockaddr_storage)),
                         &message->msg_namelen);
        RETURN_FIELD(msg_namelen);
    }
    add_sized_output(request, (uint64_t *)&message->msg_control, message->msg_controllen,
                     &message->msg_controllen);
    RETURN_FIELD(msg_controllen);
    RETURN_FIELD(msg_flags);
}

static void add_data(struct submission *submission, const struct operation *operation) {
    struct sqe *sqe = submission->sqe;
    const bool is_for_socket = operation->kind == RECEIVES || operation->kind == SENDS;
    const bool uses_registered = is_for_socket && (sqe->ioprio & RECVSEND_FIXED_BUF);
    submission->is_refused =
        is_for_socket ? (sqe->ioprio & ~RECVSEND_KNOWN) || (uses_registered && operation->form != FLAT)
                      : sqe->attributes != 0;
    submission->data.is_filled = operation->kind == READS || operation->kind == RECEIVES;
    submission->data.may_be_left = operation->kind == RECEIVES && (sqe->op_flags & MSG_TRUNC);
    if (operation->form == MESSAGE) {
        add_message(submission);
    } else if (sqe->flags & SQE_BUFFER_SELECT) {
        submission->is_refused |=
            !submission->data.is_filled; /* the buffer would be scratch memory, and empty */
    } else if (operation->form == VECTOR) {
        async_data_add_vector(&submission->data, &sqe->addr, sqe->len);
    } else {
        add_flat(submission, operation->form == REGISTERED || uses_registered);
    }
    if (!is_for_socket || (sqe->op_flags & MSG_WAITALL)) {
        submission->request->full_result = submission->data.size;
    }
}

static void add_sent_data(struct submission *submission, const struct operation *operation) {
    const struct written_file file = file_of(submission);
    const struct sqe *sqe = submission->sqe;
    submission->request->output_stream = file.output_stream;
    add_data(submission, operation);
    if (operation->kind == WRITES) {
        async_data_change_file(submission->request, &file,
                               sqe->op_flags & APPEND_FLAG ? ANY_OFFSET : sqe->off, submission->data.size);
    }
}

static void clear_slot(struct submission *submission) {
    uring_set_file(submission->ring, submission->sqe->file_index - 1, &(struct written_file){0});
}

static void prepare_accept(struct submission *submission) {
    struct sqe *sqe = submission->sqe;
    const struct piece *length =
        sqe->addr == 0 ? NULL : async_data_add_output(submission->request, &sqe->off, sizeof(socklen_t));
    if (length != NULL) {
        add_sized_output(submission->request, &sqe->addr,
                         min_u64(load_u32(length->bytes), sizeof(struct sockaddr_storage)), length->bytes);
    }
    clear_slot(submission);
}

static void prepare_close(struct submission *submission) {
    files_forget((uint32_t)submission->sqe->fd, (uint32_t)submission->sqe->fd);
}

/* Returns 0 if it cannot be read. The size counts the NUL. */
static uint64_t measure_path(uint64_t path) {
    char byte = 1;
    uint64_t size = 0;
    while (byte != '\0' && size < PATH_MAX && user_read(&byte, path + size, sizeof byte)) {
        size++;
    }
    return byte == '\0' ? size : 0;
}

/* A file that exists is noted at once, for a write that is linked to this. */
static void prepare_open(struct submission *submission) {
    const struct sqe *sqe = submission->sqe;
    const uint64_t size = sqe->file_index == 0 ? 0 : measure_path(sqe->addr);
    uint32_t flags = sqe->op_flags;
    if (size == 0 || (sqe->opcode == OP_OPENAT2 && !user_read(&flags, sqe->off, sizeof flags))) {
        return;
    }
    const struct piece *piece = requests_add_piece(submission->request, PIECE_KEPT,
                                                   block_make(0, sizeof(struct opening) + size), 0, 0);
    if (piece != NULL) {
        struct opening *opening = (struct opening *)piece->block->bytes;
        *opening = (struct opening){sqe->fd, sqe->file_index - (sqe->file_index != FILE_INDEX_ALLOC),
                                    (flags & O_APPEND) != 0};
        user_read(opening->path, sqe->addr, size);
        submission->request->opening = opening;
        uring_note_opening(submission->ring, opening->slot, opening);
    }
}

/* The slots that the kernel would choose are not known in time. */
static void prepare_files_update(struct submission *submission) {
    const struct sqe *sqe = submission->sqe;
    submission->is_refused = (uint32_t)sqe->off == FILE_INDEX_ALLOC;
    uring_handles_note_files(submission->ring, (uint32_t)sqe->off, sqe->addr, sqe->len);
}

/* Other advice may change memory, at a time that nobody knows. */
static void prepare_advice(struct submission *submission) {
    submission->is_refused = submission->sqe->op_flags > MADV_WILLNEED;
}

static void prepare_statx(struct submission *submission) {
    async_data_add_output(submission->request, &submission->sqe->off, sizeof(struct statx));
}

static void prepare_getxattr(struct submission *submission) {
    uint64_t size = min_u64(submission->sqe->len, XATTR_SIZE_MAX);
    submission->data.is_filled = true;
    async_data_add(&submission->data, &submission->sqe->off, &size);
    submission->sqe->len = (uint32_t)size;
}

static void prepare_waitid(struct submission *submission) {
    const uint64_t original = submission->sqe->off;
    const siginfo_t *info =
        original == 0 ? NULL : async_data_copy(submission->request, &submission->sqe->off, sizeof *info);
    if (info != NULL) {
        async_data_return_field(submission->request, original, info, SIGINFO_FIELDS_BYTES);
        async_data_return_field(submission->request, original + offsetof(siginfo_t, si_pid), &info->si_pid,
                                SIGINFO_FIELDS_BYTES);
    }
}

/* A device gives its commands meanings of its own. The result of getting an option is its length. */
static void prepare_command(struct submission *submission) {
    struct sqe *sqe = submission->sqe;
    uint64_t size = sqe->file_index;
    submission->is_refused = (uint32_t)sqe->off > SOCKET_SET_OPTION || file_of(submission).is_device;
    if ((uint32_t)sqe->off == SOCKET_GET_OPTION && size <= INT32_MAX) {
        submission->data.is_filled = submission->data.may_be_left = true;
        async_data_add(&submission->data, &sqe->addr3, &size);
        sqe->file_index = (uint32_t)size;
    }
}

/* For splice and tee, whose data the program never holds. */
static void prepare_transfer(struct submission *submission) {
    const struct written_file file = file_of(submission);
    if (file.output_stream != 0) {
        messages_warn(WARNING_LOST_OUTPUT, SYS_io_uring_enter);
    }
    async_data_change_file(submission->request, &file, submission->sqe->off, submission->sqe->len);
}

static void prepare_resize(struct submission *submission) {
    const struct written_file file = file_of(submission);
    const struct sqe *sqe = submission->sqe;
    bool is_local =
        sqe->opcode == OP_FALLOCATE && !(sqe->len & (FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE));
    async_data_change_file(submission->request, &file, is_local ? sqe->off : ANY_OFFSET, sqe->addr);
}

/* The descriptor's place holds the count. What the kernel will refuse is left for it to. */
static void prepare_provision(struct submission *submission) {
    struct sqe *sqe = submission->sqe;
    const uint64_t size = (uint64_t)sqe->len * (uint32_t)sqe->fd;
    if (sqe->fd <= 0 || (uint32_t)sqe->fd > MAX_PROVIDED_BUFFERS || size == 0 ||
        sqe->addr >= USER_ADDRESS_END) {
        return;
    }
    struct buffer_group *group = provided_find_or_add(&submission->ring->groups, sqe->buf_index);
    const struct piece *piece =
        requests_add_piece(submission->request, PIECE_KEPT, block_make(sqe->addr, size), sqe->addr, size);
    if (group == NULL || piece == NULL ||
        !provided_offer(group, piece->block, sqe->len, (uint16_t)sqe->off)) {
        submission->request->error = ENOMEM;
    } else {
        sqe->addr = as_address(piece->bytes);
    }
}

static void prepare_cancel(struct submission *submission) {
    struct sqe *sqe = submission->sqe;
    submission->request->cancelled = uring_cancels_aim(
        submission->handle, submission->request,
        &(struct sync_cancel){.fd = sqe->fd, .flags = sqe->op_flags, .opcode = (uint8_t)sqe->len},
        &sqe->addr);
}

/* clang-format off */
static const struct operation operations[OP_COUNT] = {
    [OP_READ] = {READS, FLAT},
    [OP_READV] = {READS, VECTOR},
    [OP_READ_FIXED] = {READS, REGISTERED},
    [OP_READ_MULTISHOT] = {READS, FLAT},
    [OP_WRITE] = {WRITES, FLAT},
    [OP_WRITEV] = {WRITES, VECTOR},
    [OP_WRITE_FIXED] = {WRITES, REGISTERED},
    [OP_SPLICE] = {PLAIN, .prepare = prepare_transfer},
    [OP_TEE] = {PLAIN, .prepare = prepare_transfer},
    [OP_FALLOCATE] = {PLAIN, .prepare = prepare_resize},
    [OP_FTRUNCATE] = {PLAIN, .prepare = prepare_resize},
    [OP_FSYNC] = {PLAIN},
    [OP_SYNC_FILE_RANGE] = {PLAIN},
    [OP_FADVISE] = {PLAIN},
    [OP_MADVISE] = {PLAIN, .prepare = prepare_advice},

    [OP_RECV] = {RECEIVES, FLAT},
    [OP_RECVMSG] = {RECEIVES, MESSAGE},
    [OP_SEND] = {SENDS, FLAT},
    [OP_SEND_ZC] = {SENDS, FLAT},
    [OP_SENDMSG] = {SENDS, MESSAGE},
    [OP_SENDMSG_ZC] = {SENDS, MESSAGE},
    [OP_SOCKET] = {PLAIN, .prepare = clear_slot},
    [OP_ACCEPT] = {PLAIN, .prepare = prepare_accept},
    [OP_CONNECT] = {PLAIN},
    [OP_BIND] = {PLAIN},
    [OP_LISTEN] = {PLAIN},
    [OP_SHUTDOWN] = {PLAIN},
    [OP_URING_CMD] = {PLAIN, .prepare = prepare_command},

    [OP_OPENAT] = {PLAIN, .prepare = prepare_open},
    [OP_OPENAT2] = {PLAIN, .prepare = prepare_open},
    [OP_CLOSE] = {PLAIN, .prepare = prepare_close},
    [OP_STATX] = {PLAIN, .prepare = prepare_statx},
    [OP_GETXATTR] = {PLAIN, .prepare = prepare_getxattr},
    [OP_FGETXATTR] = {PLAIN, .prepare = prepare_getxattr},
    [OP_SETXATTR] = {PLAIN},
    [OP_FSETXATTR] = {PLAIN},
    [OP_RENAMEAT] = {PLAIN},
    [OP_UNLINKAT] = {PLAIN},
    [OP_MKDIRAT] = {PLAIN},
    [OP_SYMLINKAT] = {PLAIN},
    [OP_LINKAT] = {PLAIN},

    [OP_NOP] = {PLAIN},
    [OP_POLL_ADD] = {PLAIN},
    [OP_POLL_REMOVE] = {PLAIN},
    [OP_EPOLL_CTL] = {PLAIN},
    [OP_TIMEOUT] = {PLAIN},
    [OP_TIMEOUT_REMOVE] = {PLAIN},
    [OP_LINK_TIMEOUT] = {PLAIN},
    [OP_WAITID] = {PLAIN, .prepare = prepare_waitid},
    [OP_FUTEX_WAIT] = {PLAIN},
    [OP_FUTEX_WAITV] = {PLAIN},
    [OP_FUTEX_WAKE] = {PLAIN},
    [OP_ASYNC_CANCEL] = {PLAIN, .prepare = prepare_cancel},
    [OP_MSG_RING] = {PLAIN},
    [OP_FILES_UPDATE] = {PLAIN, .prepare = prepare_files_update},
    [OP_FIXED_FD_INSTALL] = {PLAIN},
    [OP_PROVIDE_BUFFERS] = {PLAIN, .prepare = prepare_provision},
    [OP_REMOVE_BUFFERS] = {PLAIN},
};
/* clang-format on */

static bool is_known(uint32_t opcode) {
    return opcode < OP_COUNT && operations[opcode].kind != UNKNOWN;
}

bool uring_operations_advertise(uint32_t opcode) {
    return is_known(opcode) && opcode != OP_MADVISE;
}

void uring_operations_list_data(const struct sqe *sqe, struct overlaps *overlaps) {
    if (!is_known(sqe->opcode) || (sqe->flags & SQE_BUFFER_SELECT)) {
        return;
    }
    const struct operation *operation = &operations[sqe->opcode];
    const bool is_filled = operation->kind == READS || operation->kind == RECEIVES;
    struct msghdr message = {.msg_iov = as_pointer(sqe->addr), .msg_iovlen = sqe->len};
    if (operation->form == FLAT || operation->form == REGISTERED) {
        overlaps_add(overlaps, sqe->addr, sqe->len, is_filled);
    } else if (operation->form == VECTOR ||
               (operation->form == MESSAGE && user_read(&message, sqe->addr, sizeof message))) {
        struct iovec part;
        for (size_t index = 0; index < min_u64(message.msg_iovlen, UIO_MAXIOV) &&
                               user_read(&part, as_address(message.msg_iov + index), sizeof part);
             index++) {
            overlaps_add(overlaps, as_address(part.iov_base), part.iov_len, is_filled);
        }
    }
}

static void prepare(struct submission *submission) {
    const struct operation *operation = &operations[submission->sqe->opcode];
    if (operation->kind == WRITES || operation->kind == SENDS) {
        add_sent_data(submission, operation);
    } else if (operation->form != NO_DATA) {
        add_data(submission, operation);
    } else if (operation->prepare != NULL) {
        operation->prepare(submission);
    }
}

static bool leaves_work(const struct request *request) {
    return request->pieces != NULL || request->tag != 0 || request->error != 0 || request->cancelled != 0 ||
           request->selects_buffer || request->opcode == OP_REMOVE_BUFFERS;
}

/* A read of no file takes its place, which fails in its turn, and breaks a chain as it would have. */
static void make_fail(struct sqe *sqe) {
    *sqe = (struct sqe){.opcode = OP_READ,
                        .flags = sqe->flags & (SQE_ANY_LINK | SQE_IO_DRAIN),
                        .fd = -1,
                        .user_data = sqe->user_data};
}

bool uring_operations_translate(const struct uring_handle *handle, struct sqe *sqe,
                                struct overlaps *overlaps) {
    struct request *request = requests_add(&handle->ring->requests, sqe->user_data);
    if (request == NULL) {
        make_fail(sqe);
        return false;
    }
    request->opcode = sqe->opcode;
    request->group = sqe->buf_index;
    request->selects_buffer = (sqe->flags & SQE_BUFFER_SELECT) != 0;
    request->skips_success = (sqe->flags & SQE_SKIP_SUCCESS) != 0;
    struct submission submission = {handle,
                                    handle->ring,
                                    sqe,
                                    request,
                                    {request, .overlaps = overlaps},
                                    .is_refused = !is_known(sqe->opcode)};
    if (!submission.is_refused) {
        prepare(&submission);
    }
    if (submission.is_refused) {
        messages_warn(WARNING_RING_OPERATION, request->opcode);
        sqe->opcode = OP_INVALID;
    }
    if (submission.is_refused || !leaves_work(request)) {
        requests_remove(&handle->ring->requests, request);
        return false;
    }
    sqe->user_data = request->ticket;
    sqe->flags &= (uint8_t)~SQE_SKIP_SUCCESS;
    if (request->error != 0) {
        make_fail(sqe);
    }
    return request->tag != 0;
}
