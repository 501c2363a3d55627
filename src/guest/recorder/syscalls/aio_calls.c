/* The calls of Linux AIO. The kernel gets copies of the program's control blocks, with tickets in them. */
#include <errno.h>
#include <sys/mman.h>

#include "guest/recorder/async/async.h"
#include "guest/recorder/base/failure.h"
#include "guest/recorder/base/threads.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/memory/growth.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/async_data.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/memory.h"
#include "guest/recorder/syscalls/row.h"
#include "guest/recorder/turns/events.h"

/* A call takes or gives no more at once. */
#define MOST_AT_ONCE (SCRATCH_BYTES / sizeof(struct io_event))

static void record_view(struct aio_ring *kernel, uint64_t view) {
    const struct mapping mapping = {
        .start = view, .end = view + aio_ring_bytes(kernel), .protection = PROT_READ | PROT_WRITE};
    event_begin(STOP_SYSCALL_ENTRY, 0);
    memory_record_mapping(&mapping, CONTENTS_BLANK);
    event_store(view, kernel, sizeof *kernel);
    event_commit();
    if (!aio_add(kernel, view)) {
        runtime_fail("it is out of memory");
    }
}

void perform_io_setup(struct call *call) {
    struct aio_ring *kernel;
    if (runtime_has_option(OPTION_ATTACHED)) {
        call_refuse(call, ENOSYS);
        return;
    }
    growth_catch_up();
    call->result = user_read(&kernel, call->argument[1], sizeof(uint64_t))
                       ? sys(SYS_io_setup, call->argument[0], &kernel)
                       : -EFAULT;
    if (call->result != 0) {
        return;
    }
    const uint64_t size = aio_ring_bytes(kernel);
    const int64_t view = sys(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    call->result = sys_failed(view) ? view : -EFAULT;
    if (!sys_failed(view) && buffers_are_writable(call->argument[1], sizeof view)) {
        record_view(kernel, (uint64_t)view);
        call->result = buffers_store(call, call->argument[1], &view, sizeof view);
    } else {
        sys(SYS_munmap, view, size);
        sys(SYS_io_destroy, kernel);
    }
}

/* Points the call at the kernel's context, which stays until `leave`. Without one, the kernel refuses the
 * call. */
static struct aio_context *enter(struct call *call) {
    struct aio_context *context = aio_find(call->argument[0]);
    if (context == NULL) {
        call->argument[0] = 0;
        call_perform(call);
    } else {
        context->callers++;
        call->argument[0] = as_address(context->kernel);
    }
    return context;
}

static void leave(struct aio_context *context) {
    context->callers--;
    aio_collect();
}

void perform_io_destroy(struct call *call) {
    struct aio_context *context = enter(call);
    if (context == NULL) {
        return;
    }
    context->kernel = NULL;
    call_perform(call);
    if (call->result != 0) {
        context->kernel = as_pointer(call->argument[0]);
    } else if (context->view != 0 && sys(SYS_munmap, context->view, context->size) == 0) {
        event_begin(STOP_SYSCALL_ENTRY, 0);
        remapping_remove(context->view, context->view + context->size);
        event_commit();
    }
    leave(context);
}

static void add_data(struct request *request, struct iocb *block) {
    const uint16_t opcode = block->aio_lio_opcode;
    struct async_data data = {request, .is_filled = opcode == IOCB_CMD_PREAD || opcode == IOCB_CMD_PREADV};
    const struct written_file file =
        data.is_filled ? (struct written_file){0} : async_data_inspect((int32_t)block->aio_fildes);
    request->output_stream = file.output_stream;
    if (opcode == IOCB_CMD_PREAD || opcode == IOCB_CMD_PWRITE) {
        async_data_add(&data, (uint64_t *)&block->aio_buf, (uint64_t *)&block->aio_nbytes);
    } else {
        async_data_add_vector(&data, (uint64_t *)&block->aio_buf, block->aio_nbytes);
    }
    async_data_change_file(request, &file,
                           block->aio_rw_flags & RWF_APPEND ? ANY_OFFSET : (uint64_t)block->aio_offset,
                           data.size);
}

/* Returns NULL, with the call's result set, if the kernel is to get no more. */
static struct iocb *translate(struct call *call, struct aio_context *context, uint64_t address,
                              bool *changes_mappings) {
    struct request *request = requests_add(&context->requests, 0);
    uint64_t pointer = address;
    struct iocb *block = request != NULL ? async_data_copy(request, &pointer, sizeof *block) : NULL;
    if (block != NULL) {
        const uint16_t opcode = block->aio_lio_opcode;
        request->control_block = address;
        request->user_data = block->aio_data;
        block->aio_data = request->ticket;
        if (opcode <= IOCB_CMD_PWRITE || opcode == IOCB_CMD_PREADV || opcode == IOCB_CMD_PWRITEV) {
            add_data(request, block);
        }
    }
    if (block != NULL && request->error == 0 && block->aio_lio_opcode <= IOCB_CMD_PWRITEV) {
        *changes_mappings |= request->tag != 0;
        if (block->aio_key != 0) {
            event_begin(STOP_SYSCALL_ENTRY, 0);
            event_store(address + offsetof(struct iocb, aio_key), &(uint32_t){0}, sizeof block->aio_key);
            event_commit();
        }
        return block;
    }
    call->result = request == NULL || request->error != 0 ? -EAGAIN : -EINVAL;
    call->result = call->result == -EINVAL && block == NULL ? -EFAULT : call->result;
    if (request != NULL) {
        requests_remove(&context->requests, request);
    }
    return NULL;
}

static void submit(struct call *call, struct aio_context *context) {
    const uint64_t wanted = min_u64(call->argument[1], min_u64(context->kernel->capacity, MOST_AT_ONCE));
    struct iocb **blocks = buffers_allocate(call, wanted * sizeof(uint64_t));
    bool changes_mappings = false;
    uint64_t count = 0;
    call->result = wanted == 0 ? 0 : -EFAULT;
    for (uint64_t address; count < wanted &&
                           user_read(&address, call->argument[2] + count * sizeof address, sizeof address) &&
                           (blocks[count] = translate(call, context, address, &changes_mappings)) != NULL;) {
        count++;
    }
    if (count == 0) {
        return;
    }
    call->argument[1] = count;
    call->argument[2] = as_address(blocks);
    call->may_block = !changes_mappings && mode_may_block(MAY_STALL);
    call_perform(call);
    for (uint64_t index = call_succeeded(call) ? (uint64_t)call->result : 0; index < count; index++) {
        requests_remove(&context->requests, requests_find(blocks[index]->aio_data));
    }
    if (changes_mappings) {
        async_await_mapped_writes(&context->requests, NULL, NULL);
    }
}

void perform_io_submit(struct call *call) {
    struct aio_context *context = enter(call);
    if (context == NULL) {
        return;
    }
    if ((int64_t)call->argument[1] < 0) {
        call->result = -EINVAL;
    } else {
        submit(call, context);
    }
    leave(context);
}

/* The kernel finds a request by the address of its control block, whose copy is the first piece. */
void perform_io_cancel(struct call *call) {
    struct aio_context *context = enter(call);
    if (context == NULL) {
        return;
    }
    const struct request *request = context->requests.first;
    while (request != NULL && (request->control_block != call->argument[1] || request->is_delivered)) {
        request = request->next;
    }
    call->argument[1] = request != NULL ? as_address(request->pieces->bytes) : call->argument[1];
    call_perform(call);
    leave(context);
}

/* Also for io_pgetevents. */
void perform_io_getevents(struct call *call) {
    struct aio_context *context = enter(call);
    if (context == NULL) {
        return;
    }
    uint64_t *argument = call->argument;
    const uint64_t wanted = min_u64(argument[2], MOST_AT_ONCE);
    const uint64_t room =
        buffers_writable_bytes(argument[3], wanted * sizeof(struct io_event)) / sizeof(struct io_event);
    struct io_event *events = buffers_allocate(call, room * sizeof *events);
    argument[3] = room != 0 ? as_address(events) : USER_ADDRESS_END;
    if (room != 0 && (int64_t)argument[1] >= 0 && (int64_t)argument[1] <= (int64_t)argument[2]) {
        argument[1] = min_u64(argument[1], room);
        argument[2] = room;
    }
    call->number == SYS_io_pgetevents ? perform_masked_wait(call) : call_perform(call);
    if (call->result > 0) {
        event_begin(STOP_SYSCALL_ENTRY, 0);
        async_deliver();
        for (int64_t index = 0; index < call->result; index++) {
            aio_take(context, events + index);
        }
        event_commit();
        call->result =
            buffers_store(call, call_original(3), events, (uint64_t)call->result * sizeof *events) == 0
                ? call->result
                : -EFAULT;
    }
    leave(context);
}
