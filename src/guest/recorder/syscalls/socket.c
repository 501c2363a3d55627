/* The socket calls whose outputs a row cannot describe. The kernel gets copies of message headers, whose
 * pointers can then lead to scratch memory. */
#include <sys/socket.h>
#include <sys/uio.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"

/* A batch may be cut short, since callers must cope with that anyway. */
#define MAX_BATCH 64
#define BUFFERS_BESIDE_DATA 6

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

#define STORE_FIELD(call, address, copy, field)                                                              \
    buffers_store(call, (address) + (as_address(&(copy)->field) - as_address(copy)), &(copy)->field,         \
                  sizeof((copy)->field))

static int64_t store_message(struct call *call, uint64_t address, const struct msghdr *copy) {
    return STORE_FIELD(call, address, copy, msg_namelen) | STORE_FIELD(call, address, copy, msg_controllen) |
           STORE_FIELD(call, address, copy, msg_flags);
}

void perform_recvmsg(struct call *call) {
    struct msghdr copy;
    if (!user_read(&copy, call->argument[1], sizeof copy)) {
        call_perform(call);
        return;
    }
    call->argument[1] = as_address(&copy);
    declare_message(call, &copy, data_extent(call->argument[2]));
    call_perform(call);
    if (call_succeeded(call) && store_message(call, call_original(1), &copy) != 0) {
        call->result = -EFAULT;
    }
}

/* Returns how many headers it copied, and makes the call use those. */
static size_t copy_batch(struct call *call, struct mmsghdr batch[MAX_BATCH]) {
    size_t count = 0;
    size_t buffers = 0;
    for (; count < min_u64((uint32_t)call->argument[2], MAX_BATCH); count++) {
        if (!user_read(&batch[count], call->argument[1] + count * sizeof *batch, sizeof *batch)) {
            break;
        }
        buffers += min_u64(batch[count].msg_hdr.msg_iovlen, UIO_MAXIOV) + BUFFERS_BESIDE_DATA;
        if (buffers >= MAX_BUFFERS) {
            break;
        }
    }
    if (count > 0) {
        call->argument[1] = as_address(batch);
        call->argument[2] = count;
    }
    return count;
}

void perform_recvmmsg(struct call *call) {
    struct mmsghdr batch[MAX_BATCH];
    uint32_t first_buffer[MAX_BATCH];
    size_t count = copy_batch(call, batch);
    for (size_t index = 0; index < count; index++) {
        first_buffer[index] = call->buffer_count;
        declare_message(call, &batch[index].msg_hdr, EXTENT_WHOLE);
    }
    call_perform(call);
    size_t received = call_succeeded(call) ? min_u64((size_t)call->result, count) : 0;
    for (size_t index = received < count ? first_buffer[received] : call->buffer_count;
         index < call->buffer_count; index++) {
        call->buffers[index].extent = EXTENT_NOTHING;
    }
    for (size_t index = 0; index < received; index++) {
        uint64_t address = call_original(1) + index * sizeof *batch;
        store_message(call, address, &batch[index].msg_hdr);
        STORE_FIELD(call, address, &batch[index], msg_len);
    }
}

void perform_sendmmsg(struct call *call) {
    uint64_t count = min_u64((uint32_t)call->argument[2], UIO_MAXIOV);
    buffers_declare(call, &call->argument[1], count * sizeof(struct mmsghdr), EXTENT_WHOLE);
    call_perform(call);
}
