#include "guest/recorder/syscalls/buffers.h"

#include <sys/uio.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/scratch.h"

#define MAX_TRANSFER 0x7ffff000UL

void *buffers_allocate(struct call *call, uint64_t size) {
    return scratch_allocate(call, size, 0);
}

/* The start of a buffer, up to where the kernel would fault. */
struct writable_part {
    uint64_t size;
    bool is_shared;
};

static struct writable_part writable_part_of(uint64_t address, uint64_t size) {
    uint64_t end = address;
    bool is_shared = false;
    FOR_EACH_MAPPING(entry, &mappings, address, address + size) {
        if (entry->start > end || !(entry->protection & PROT_WRITE)) {
            break;
        }
        end = entry->end;
        is_shared |= entry->kind == MAPPING_OBJECT;
    }
    return (struct writable_part){min_u64(end - address, size), is_shared};
}

uint64_t buffers_writable_bytes(uint64_t address, uint64_t size) {
    return writable_part_of(address, size).size;
}

/* A call may be given the same memory twice, as select often is. The kernel must then see that. */
static const struct buffer *find_twin(const struct call *call, const struct buffer *buffer) {
    for (const struct buffer *other = call->buffers;
         other < buffer && other < call->buffers + MAX_ROW_OUTPUTS; other++) {
        if (other->address == buffer->address && other->size == buffer->size && other->scratch != NULL &&
            other->extent == EXTENT_WHOLE && buffer->extent == EXTENT_WHOLE) {
            return other;
        }
    }
    return NULL;
}

/* A call that faults does not count all that it wrote. */
static void allow_for_fault(struct buffer *buffer) {
    if (buffer->extent == EXTENT_RESULT) {
        buffer->extent = EXTENT_PAST_RESULT;
    } else if (buffer->extent == EXTENT_WITHIN_RESULT) {
        buffer->extent = EXTENT_WHOLE;
        buffer->unit = 0;
    }
}

/* Fits a buffer to the program's mappings, and returns where the kernel is to write. That is scratch memory
 * if others could see the buffer. Another process can come to share this one's memory during the call, but
 * only memory that is shared already. */
static uint64_t prepare(struct call *call, struct buffer *buffer) {
    uint64_t claimed = buffer->size;
    struct writable_part part = writable_part_of(buffer->address, claimed);
    bool is_exposed =
        call->may_block && (runtime.thread_count > 1 || part.is_shared) && runtime_is_recording();
    if (is_exposed && buffer->extent != EXTENT_RESULT) {
        part.size = user_readable(buffer->address, part.size);
    }
    call->may_fault |= part.size < claimed;
    /* A pointer that is wholly bad goes to the kernel as it is, to fail in the kernel's own way. */
    if (part.size == 0) {
        return buffer->address;
    }
    buffer->size = (uint32_t)part.size;
    if (call->may_fault) {
        allow_for_fault(buffer);
    }
    if (!is_exposed) {
        return buffer->address;
    }
    const struct buffer *twin = find_twin(call, buffer);
    if (twin != NULL) {
        call->buffer_count--;
        return as_address(twin->scratch);
    }
    scratch_attach(call, buffer, claimed);
    return buffer->scratch != NULL ? as_address(buffer->scratch) : buffer->address;
}

static void declare(struct call *call, uint64_t *pointer, uint64_t size, enum output_extent extent,
                    uint16_t unit) {
    if (*pointer == 0 || size == 0 || call->buffer_count == MAX_BUFFERS) {
        return;
    }
    if (runtime_reserves(*pointer, *pointer + 1)) {
        *pointer = USER_ADDRESS_END; /* as unmapped as the program takes that address to be */
    }
    if (*pointer >= USER_ADDRESS_END) {
        call->may_fault = true;
        return;
    }
    struct buffer *buffer = &call->buffers[call->buffer_count++];
    *buffer = (struct buffer){.address = *pointer,
                              .size = (uint32_t)min_u64(size, MAX_TRANSFER),
                              .unit = extent == EXTENT_WHOLE ? 0 : unit,
                              .extent = (uint8_t)extent};
    if (call->may_block || extent != EXTENT_WHOLE) {
        *pointer = prepare(call, buffer);
    }
}

void buffers_declare(struct call *call, uint64_t *pointer, uint64_t size, enum output_extent extent) {
    declare(call, pointer, size, extent, 1);
}

void buffers_declare_vector(struct call *call, uint64_t *pointer, uint64_t count, enum output_extent extent) {
    count = (uint32_t)count;
    struct iovec *copy = count <= UIO_MAXIOV ? buffers_allocate(call, count * sizeof *copy) : NULL;
    if (copy == NULL || !user_read(copy, *pointer, count * sizeof *copy)) {
        return;
    }
    *pointer = as_address(copy);
    for (const struct iovec *item = copy + 1; item < copy + count; item++) {
        call->may_fault |= !buffers_are_writable(as_address(item->iov_base), item->iov_len);
    }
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
    case OUTPUT_WITHIN_RESULT:
        buffers_declare(call, pointer, (uint32_t)*count, EXTENT_WITHIN_RESULT);
        break;
    case OUTPUT_SIZED:
        if (*count != 0 && user_read(&length, *count, sizeof length) && length <= INT32_MAX) {
            buffers_declare(call, pointer, length, EXTENT_WHOLE);
            buffers_declare(call, count, sizeof length, EXTENT_WHOLE);
        } else {
            call->may_fault |= *pointer != 0;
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
    /* A call that the kernel filters waits for whoever listens to the filter. */
    call->may_block =
        mode_may_block(row->mode) || (thread_current()->gate == GATE_FILTERED && row->perform == NULL);
    for (size_t index = 0; index < MAX_ROW_OUTPUTS && row->outputs[index].kind != OUTPUT_NONE; index++) {
        declare_output(call, &row->outputs[index]);
    }
}

void buffers_note_write(struct call *call, uint64_t address, uint64_t size) {
    if (call->buffer_count < MAX_BUFFERS && !runtime_reserves(address, address + size)) {
        call->buffers[call->buffer_count++] = (struct buffer){
            .address = address, .size = (uint32_t)size, .counted = (uint32_t)size, .extent = EXTENT_RESULT};
    }
}

int64_t buffers_store(struct call *call, uint64_t address, const void *bytes, size_t size) {
    buffers_note_write(call, address, size);
    if (user_write(address, bytes, size)) {
        return 0;
    }
    /* The kernel writes a structure up to the fault, and a number not at all. */
    if (size > sizeof(int)) {
        user_write(address, bytes, writable_part_of(address, size).size);
    }
    return -EFAULT;
}

void buffers_count(struct call *call, uint32_t first, uint32_t end, uint64_t units) {
    for (struct buffer *buffer = call->buffers + first; buffer < call->buffers + end; buffer++) {
        if (buffer->unit != 0) {
            buffer->counted = (uint32_t)min_u64(buffer->size, units * buffer->unit);
            units -= buffer->unit == 1 ? buffer->counted : buffer->counted / buffer->unit;
            buffer->unit = 0;
        }
    }
}

void buffers_discard(struct call *call, uint32_t first) {
    while (call->buffer_count > first) {
        scratch_release(&call->buffers[--call->buffer_count]);
    }
}

void buffers_mark_written(const struct buffer *buffer, uint64_t offset, uint64_t size) {
    for (uint64_t at = offset; buffer->original != NULL && at < min_u64(offset + size, buffer->size); at++) {
        buffer->original[at] = (uint8_t)~buffer->scratch[at];
    }
}

/* Many calls fail all the time, and write nothing when they do. */
static bool may_have_written(const struct call *call) {
    int64_t result = call->result;
    return call->may_block || (result != -ENOENT && result != -EAGAIN && result != -ENOTTY &&
                               result != -EBADF && result != -ECHILD);
}

/* How far into a buffer the kernel can have written. */
static uint32_t reach_of(const struct call *call, const struct buffer *buffer) {
    switch (buffer->extent) {
    case EXTENT_WHOLE:
        return buffer->scratch != NULL || may_have_written(call) ? buffer->size : 0;
    case EXTENT_PAST_RESULT:
        return call->result != -EAGAIN ? buffer->size : buffer->counted;
    default:
        /* Memory can fault where its mapping says that it will not, as past the end of a file. */
        return call->result == -EFAULT && buffer->scratch == NULL ? buffer->size : buffer->counted;
    }
}

void buffers_copy_out(struct call *call) {
    bool is_copied = true;
    buffers_count(call, 0, call->buffer_count, call_succeeded(call) ? (uint64_t)call->result : 0);
    for (struct buffer *buffer = call->buffers; buffer < call->buffers + call->buffer_count; buffer++) {
        buffer->size = reach_of(call, buffer);
        if (buffer->scratch != NULL) {
            is_copied &= scratch_copy_out(buffer);
            scratch_release(buffer);
        }
    }
    if (!is_copied) {
        call->result = -EFAULT;
        call->is_cloned = false;
    }
    call->is_copied_out = true;
}

void buffers_record(struct call *call) {
    if (!call->is_copied_out) {
        int64_t announced = call->result;
        buffers_copy_out(call);
        call->result = announced;
    }
    for (const struct buffer *buffer = call->buffers; buffer < call->buffers + call->buffer_count; buffer++) {
        if (call->is_cloned) {
            event_add_cloned_write(buffer->address, buffer->size, call->input_offset);
        } else {
            event_add_write(buffer->address, buffer->size);
        }
    }
}
