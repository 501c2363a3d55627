/* io_uring_register. The runtime keeps its own list of a ring's files and buffers, and stands between the
 * program and the kernel for rings of provided buffers. */
#include <errno.h>

#include "guest/recorder/async/async.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/uring_cancels.h"
#include "guest/recorder/syscalls/uring_operations.h"

static void note_buffers(struct uring *ring, uint32_t first, uint64_t vector, uint32_t count) {
    if (count > 0 &&
        heap_extend((void **)&ring->buffers, &ring->buffer_count, first + count - 1, sizeof *ring->buffers)) {
        user_read(ring->buffers + first, vector, count * sizeof *ring->buffers);
    }
}

/* After the kernel has accepted them. An update's result is how many it made. */
static void note_resources(const struct call *call, struct uring *ring, uint32_t opcode) {
    struct rsrc_register whole = {.count = (uint32_t)call->argument[3], .data = call->argument[2]};
    struct rsrc_update update = {0};
    if (opcode == REGISTER_FILES2 || opcode == REGISTER_BUFFERS2) {
        user_read(&whole, call->argument[2], sizeof whole);
    } else if (opcode != REGISTER_FILES && opcode != REGISTER_BUFFERS) {
        user_read(&update, call->argument[2], SHORT_UPDATE_BYTES);
        whole = (struct rsrc_register){.count = (uint32_t)call->result, .data = update.data};
    }
    if (opcode == REGISTER_BUFFERS || opcode == REGISTER_BUFFERS2 || opcode == REGISTER_BUFFERS_UPDATE) {
        note_buffers(ring, update.offset, whole.data, whole.count);
    } else {
        uring_handles_note_files(ring, update.offset, whole.data, whole.count);
    }
}

static void hide_operations(uint64_t address) {
    struct probe_head head = {0};
    user_read(&head, address, sizeof head);
    for (uint32_t opcode = 0; opcode < head.count; opcode++) {
        const struct probe_entry hidden = {.op = (uint8_t)opcode};
        if (!uring_operations_advertise(opcode)) {
            user_write(address + sizeof head + opcode * sizeof hidden, &hidden, sizeof hidden);
        }
    }
    head.last_op = (uint8_t)min_u64(head.last_op, OP_COUNT - 1);
    user_write(address, &head, sizeof head);
}

static int64_t check_buffer_ring(const struct call *call, const struct buf_reg *request) {
    if (request->flags & ~PBUF_RING_MMAP) {
        messages_warn(WARNING_ABSENT_SYSCALL, call->number);
        return -EINVAL;
    }
    if (request->ring_entries >= MAX_PROVIDED_BUFFERS || request->ring_addr % PAGE_BYTES != 0) {
        return -EINVAL;
    }
    const uint64_t size = request->ring_entries * sizeof(struct provided_entry);
    return request->flags == PBUF_RING_MMAP || user_readable(request->ring_addr, size) == size ? 0 : -EFAULT;
}

static int64_t add_buffer_ring(const struct call *call, const struct uring_handle *handle) {
    struct buf_reg request;
    int64_t result =
        user_read(&request, call->argument[2], sizeof request) ? check_buffer_ring(call, &request) : -EFAULT;
    if (result != 0 || call->argument[3] != 1) {
        return result != 0 ? result : -EINVAL;
    }
    struct buf_reg real = request;
    struct provided_entry *entries = heap_take_zeroed(provided_ring_bytes(request.ring_entries));
    struct buffer_group *group = provided_find_or_add(&handle->ring->groups, request.bgid);
    real.ring_addr = as_address(entries);
    real.flags = 0;
    result = entries == NULL || group == NULL ? -ENOMEM
                                              : uring_handles_register(handle, REGISTER_PBUF_RING, &real);
    if (result != 0) {
        heap_give(entries, provided_ring_bytes(request.ring_entries));
        return result;
    }
    group->kernel_entries = entries;
    group->entry_count = request.ring_entries;
    group->is_mapped_by_program = request.flags == PBUF_RING_MMAP;
    group->view = group->is_mapped_by_program ? 0 : request.ring_addr;
    return 0;
}

static void remove_buffer_ring(const struct call *call, struct uring *ring) {
    struct buf_reg request = {0};
    user_read(&request, call->argument[2], sizeof request);
    async_catch_up();
    struct buffer_group *group = provided_find(ring->groups, request.bgid);
    if (group != NULL) {
        provided_remove(&ring->groups, group, uring_uses_group(ring, request.bgid));
    }
}

static void cancel(struct call *call, const struct uring_handle *handle) {
    struct sync_cancel request;
    int32_t count = 0;
    if (user_read(&request, call->argument[2], sizeof request)) {
        count = uring_cancels_aim(handle, NULL, &request, &request.addr);
        call->argument[2] = as_address(&request);
    }
    call->may_block = true;
    call_perform(call);
    call->result += call_succeeded(call) ? count : 0;
}

static uint64_t output_bytes(uint32_t opcode, uint32_t count) {
    switch (opcode) {
    case REGISTER_PROBE:
        return sizeof(struct probe_head) + min_u64(count, UINT8_MAX + 1) * sizeof(struct probe_entry);
    case REGISTER_RING_FDS:
        return min_u64(count, REGISTERED_RINGS) * SHORT_UPDATE_BYTES;
    case REGISTER_IOWQ_MAX_WORKERS:
        return sizeof(uint32_t[2]);
    case REGISTER_PBUF_STATUS:
        return PBUF_STATUS_BYTES;
    case REGISTER_NAPI:
    case UNREGISTER_NAPI:
        return NAPI_BYTES;
    default:
        return 0;
    }
}

static void follow(const struct call *call, struct uring *ring, uint32_t opcode) {
    switch (opcode) {
    case REGISTER_BUFFERS:
    case REGISTER_BUFFERS2:
    case REGISTER_BUFFERS_UPDATE:
    case REGISTER_FILES:
    case REGISTER_FILES2:
    case REGISTER_FILES_UPDATE:
    case REGISTER_FILES_UPDATE2:
        note_resources(call, ring, opcode);
        break;
    case UNREGISTER_BUFFERS:
        memset(ring->buffers, 0, ring->buffer_count * sizeof *ring->buffers);
        break;
    case UNREGISTER_FILES:
        memset(ring->files, 0, ring->file_count * sizeof *ring->files);
        break;
    case REGISTER_PROBE:
        hide_operations(call->argument[2]);
        break;
    case REGISTER_RING_FDS:
        uring_handles_note_rings(call->argument[2], (uint32_t)call->result);
        break;
    case UNREGISTER_PBUF_RING:
        remove_buffer_ring(call, ring);
        break;
    default:
        break;
    }
}

void perform_io_uring_register(struct call *call) {
    const uint32_t opcode = (uint32_t)call->argument[1] & ~REGISTER_USE_REGISTERED_RING;
    const struct uring_handle handle =
        uring_handles_open(call->argument[0], opcode != (uint32_t)call->argument[1]);
    if (opcode >= REGISTRATION_COUNT) {
        messages_warn(WARNING_ABSENT_SYSCALL, call->number);
        call->result = -EINVAL;
    } else if (handle.ring == NULL) {
        call_perform_by_comparison(call);
    } else if (opcode == REGISTER_PBUF_RING) {
        call->result = add_buffer_ring(call, &handle);
    } else if (opcode == REGISTER_SYNC_CANCEL) {
        cancel(call, &handle);
    } else {
        buffers_declare(call, &call->argument[2], output_bytes(opcode, (uint32_t)call->argument[3]),
                        EXTENT_WHOLE);
        call_perform(call);
        if (call_succeeded(call)) {
            follow(call, handle.ring, opcode);
        }
    }
    uring_handles_close(&handle);
}
