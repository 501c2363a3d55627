/* The socket calls whose outputs a row cannot describe. The kernel gets copies of message headers, whose
 * pointers can then lead to scratch memory. */
#include <sys/socket.h>
#include <sys/uio.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"

/* A name, control data, and the headers or the time-out. */
#define BUFFERS_BESIDE_DATA 4

/* With MSG_TRUNC the result is not the number of bytes written. */
static enum output_extent data_extent(uint64_t flags) {
    return flags & MSG_TRUNC ? EXTENT_WHOLE : EXTENT_RESULT;
}

void perform_recvfrom(struct call *call) {
    buffers_declare(call, &call->argument[1], call->argument[2], data_extent(call->argument[3]));
    call_perform(call);
}

static void declare_message(struct call *call, struct msghdr *message, enum output_extent extent) {
    buffers_declare(call, (uint64_t *)&message->msg_name,
                    min_u64(message->msg_namelen, sizeof(struct sockaddr_storage)), EXTENT_WHOLE);
    buffers_declare(call, (uint64_t *)&message->msg_control, message->msg_controllen, EXTENT_WHOLE);
    buffers_declare_vector(call, (uint64_t *)&message->msg_iov, message->msg_iovlen, extent);
}

#define WRITE_FIELD(address, copy, field)                                                                    \
    user_write((address) + (as_address(&(copy)->field) - as_address(copy)), &(copy)->field,                  \
               sizeof((copy)->field))

/* The fields that the kernel writes, in its order. */
static bool write_header(uint64_t address, const struct msghdr *copy) {
    return (copy->msg_name == NULL || WRITE_FIELD(address, copy, msg_namelen)) &&
           WRITE_FIELD(address, copy, msg_flags) && WRITE_FIELD(address, copy, msg_controllen);
}

/* What a call has written by the time that it faults differs from one kernel to the next. */
static void perform_with_fault(struct call *call) {
    buffers_discard(call, 0);
    for (unsigned index = 0; index < COUNT_OF(call->argument); index++) {
        call->argument[index] = call_original(index);
    }
    call_perform_by_comparison(call);
}

void perform_recvmsg(struct call *call) {
    struct msghdr copy;
    if (!user_read(&copy, call->argument[1], sizeof copy)) {
        call_perform(call);
        return;
    }
    call->argument[1] = as_address(&copy);
    declare_message(call, &copy, data_extent(call->argument[2]));
    if (call->may_fault || !buffers_are_writable(call_original(1), sizeof copy)) {
        perform_with_fault(call);
        return;
    }
    call_perform(call);
    if (call_succeeded(call)) {
        buffers_count(call, 0, call->buffer_count, (uint64_t)call->result);
        buffers_note_write(call, call_original(1), sizeof copy);
        call->result = write_header(call_original(1), &copy) ? call->result : -EFAULT;
    }
}

struct batch {
    size_t count;
    struct mmsghdr messages[UIO_MAXIOV];
    uint32_t first_buffer[UIO_MAXIOV + 1];
};

/* A batch with too many buffers is cut short, which callers must cope with anyway. */
static void declare_batch(struct call *call, struct batch *batch) {
    size_t most = min_u64((uint32_t)call->argument[2], UIO_MAXIOV);
    for (batch->count = 0; batch->count < most; batch->count++) {
        struct mmsghdr *message = &batch->messages[batch->count];
        uint64_t address = call->argument[1] + batch->count * sizeof *message;
        call->may_fault |=
            !buffers_are_writable(address, sizeof *message) || !user_read(message, address, sizeof *message);
        if (call->may_fault ||
            call->buffer_count + min_u64(message->msg_hdr.msg_iovlen, UIO_MAXIOV) + BUFFERS_BESIDE_DATA >
                MAX_BUFFERS) {
            break;
        }
        batch->first_buffer[batch->count] = call->buffer_count;
        declare_message(call, &message->msg_hdr, data_extent(call->argument[3]));
    }
    batch->first_buffer[batch->count] = call->buffer_count;
    if (batch->count > 0) {
        call->argument[1] = as_address(batch->messages);
        call->argument[2] = batch->count;
    }
}

void perform_recvmmsg(struct call *call) {
    struct batch *batch = buffers_allocate(call, sizeof *batch);
    declare_batch(call, batch);
    if (call->may_fault) {
        perform_with_fault(call);
        return;
    }
    call_perform(call);
    size_t received = call_succeeded(call) ? min_u64((size_t)call->result, batch->count) : 0;
    for (size_t index = 0; index < received; index++) {
        buffers_count(call, batch->first_buffer[index], batch->first_buffer[index + 1],
                      batch->messages[index].msg_len);
    }
    buffers_discard(call, batch->first_buffer[received]);
    buffers_note_write(call, call_original(1), received * sizeof *batch->messages);
    for (size_t index = 0; index < received; index++) {
        const struct mmsghdr *message = &batch->messages[index];
        uint64_t address = call_original(1) + index * sizeof *message;
        if (!write_header(address, &message->msg_hdr) || !WRITE_FIELD(address, message, msg_len)) {
            call->result = index > 0 ? (int64_t)index : -EFAULT;
            break;
        }
    }
}

void perform_sendmmsg(struct call *call) {
    uint64_t count = min_u64((uint32_t)call->argument[2], UIO_MAXIOV);
    buffers_declare(call, &call->argument[1], count * sizeof(struct mmsghdr), EXTENT_WHOLE);
    perform_write(call);
    for (int64_t index = 0; call->buffer_count > 0 && index < call->result; index++) {
        buffers_mark_written(call->buffers,
                             (uint64_t)index * sizeof(struct mmsghdr) + offsetof(struct mmsghdr, msg_len),
                             sizeof(unsigned));
    }
}
