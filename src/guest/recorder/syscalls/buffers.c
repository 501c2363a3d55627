#include "guest/recorder/syscalls/buffers.h"

#include <sys/mman.h>
#include <sys/uio.h>

#include "guest/recorder/base/threads.h"
#include "guest/recorder/base/user_memory.h"

#define MAX_TRANSFER 0x7ffff000UL
#define DIRECT_IO_ALIGNMENT 512

void *buffers_allocate(struct call *call, uint64_t size) {
    uint64_t start = align_up(call->scratch_used, size >= DIRECT_IO_ALIGNMENT ? PAGE_BYTES : 16);
    if (start > SCRATCH_BYTES || size > SCRATCH_BYTES - start) {
        return NULL;
    }
    call->scratch_used = start + size;
    return thread_scratch(thread_current()) + start;
}

/* Another process can come to share this one's memory during the call, but only memory that is shared
 * already. */
static bool needs_scratch(const struct call *call, const struct buffer *buffer) {
    if (!call->may_block || !runtime_is_recording()) {
        return false;
    }
    bool is_exposed = runtime.thread_count > 1;
    FOR_EACH_MAPPING(entry, &mappings, buffer->address, buffer->address + buffer->size) {
        is_exposed |= entry->kind == MAPPING_OBJECT;
    }
    /* A bad pointer goes to the kernel as it is, to fail in the kernel's own way. */
    return is_exposed && address_map_is_writable(&mappings, buffer->address, buffer->address + buffer->size);
}

static void attach_scratch(struct call *call, struct buffer *buffer) {
    buffer->scratch = buffers_allocate(call, buffer->size);
    if (buffer->scratch == NULL) {
        long mapped = sys(SYS_mmap, 0, buffer->size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
        buffer->is_scratch_mapped = !sys_failed(mapped);
        buffer->scratch = buffer->is_scratch_mapped ? as_pointer((uint64_t)mapped) : NULL;
    }
    if (buffer->scratch != NULL && buffer->extent == EXTENT_WHOLE) {
        user_read(buffer->scratch, buffer->address, buffer->size);
    }
}

static void declare(struct call *call, uint64_t *pointer, uint64_t size, enum output_extent extent,
                    uint32_t unit) {
    if (*pointer == 0 || size == 0 || call->buffer_count == MAX_BUFFERS) {
        return;
    }
    if (runtime_reserves(*pointer, *pointer + 1)) {
        *pointer = USER_ADDRESS_END; /* as unmapped as the program takes that address to be */
        return;
    }
    struct buffer *buffer = &call->buffers[call->buffer_count++];
    *buffer = (struct buffer){
        .address = *pointer, .size = min_u64(size, MAX_TRANSFER), .unit = unit, .extent = (uint8_t)extent};
    if (needs_scratch(call, buffer)) {
        attach_scratch(call, buffer);
        *pointer = buffer->scratch != NULL ? as_address(buffer->scratch) : *pointer;
    }
}

void buffers_declare(struct call *call, uint64_t *pointer, uint64_t size, enum output_extent extent) {
    declare(call, pointer, size, extent, 1);
}

void buffers_declare_vector(struct call *call, uint64_t *pointer, uint64_t count, enum output_extent extent) {
    struct iovec *copy = count <= UIO_MAXIOV ? buffers_allocate(call, count * sizeof *copy) : NULL;
    if (copy == NULL || !user_read(copy, *pointer, count * sizeof *copy)) {
        return;
    }
    *pointer = as_address(copy);
    for (struct iovec *item = copy; item < copy + count; item++) {
        buffers_declare(call, (uint64_t *)&item->iov_base, item->iov_len, extent);
    }
}

static void declare_output(struct call *call, const struct output *output) {
    uint64_t *pointer = &call->argument[output->pointer];
    uint64_t *count = &call->argument[output->count];
    uint32_t length;
    switch (output->kind) {
    case OUTPUT_FIXED:
        buffers_declare(call, pointer, output->unit, EXTENT_WHOLE);
        break;
    case OUTPUT_ARRAY:
        buffers_declare(call, pointer, (uint64_t)(uint32_t)*count * output->unit, EXTENT_WHOLE);
        break;
    case OUTPUT_RESULT:
        declare(call, pointer, output->unit == 1 ? *count : (uint64_t)(uint32_t)*count * output->unit,
                EXTENT_RESULT, output->unit);
        break;
    case OUTPUT_SIZED:
        if (*count != 0 && user_read(&length, *count, sizeof length) && length <= INT32_MAX) {
            buffers_declare(call, pointer, length, EXTENT_WHOLE);
            buffers_declare(call, count, sizeof length, EXTENT_WHOLE);
        }
        break;
    case OUTPUT_VECTOR:
        buffers_declare_vector(call, pointer, *count, EXTENT_RESULT);
        break;
    default:
        buffers_declare(call, pointer, align_up((uint32_t)*count, 64) / 8, EXTENT_WHOLE);
    }
}

void buffers_declare_row(struct call *call, const struct syscall_row *row) {
    for (size_t index = 0; index < MAX_ROW_OUTPUTS && row->outputs[index].kind != OUTPUT_NONE; index++) {
        declare_output(call, &row->outputs[index]);
    }
}

int64_t buffers_store(struct call *call, uint64_t address, const void *bytes, size_t size) {
    if (call->buffer_count < MAX_BUFFERS && !runtime_reserves(address, address + size)) {
        call->buffers[call->buffer_count++] =
            (struct buffer){.address = address, .size = size, .extent = EXTENT_WHOLE};
    }
    return user_write(address, bytes, size) ? 0 : -EFAULT;
}

/* Many calls fail all the time, and write nothing when they do. */
static bool may_have_written(int64_t result) {
    return result != -ENOENT && result != -EAGAIN && result != -ENOTTY && result != -EBADF &&
           result != -ECHILD;
}

void buffers_record(struct call *call) {
    uint64_t units_left = call_succeeded(call) ? (uint64_t)call->result : 0;
    for (const struct buffer *buffer = call->buffers; buffer < call->buffers + call->buffer_count; buffer++) {
        uint64_t size = may_have_written(call->result) || call->may_block ? buffer->size : 0;
        if (buffer->extent == EXTENT_RESULT && (call->result != -EFAULT || buffer->scratch != NULL)) {
            size = min_u64(buffer->size, units_left * buffer->unit);
            units_left -= size / buffer->unit;
        }
        size = buffer->extent == EXTENT_NOTHING ? 0 : size;
        if (buffer->scratch != NULL) {
            user_write(buffer->address, buffer->scratch, size);
        }
        if (buffer->is_scratch_mapped) {
            sys(SYS_munmap, buffer->scratch, buffer->size);
        }
        if (call->is_cloned) {
            event_add_cloned_write(buffer->address, size, call->input_offset);
        } else {
            event_add_write(buffer->address, size);
        }
    }
}
