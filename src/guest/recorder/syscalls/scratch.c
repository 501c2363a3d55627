#include "guest/recorder/syscalls/scratch.h"

#include <sys/mman.h>

#include "guest/recorder/base/threads.h"
#include "guest/recorder/base/user_memory.h"

/* Direct I/O cares about alignment within a page, and takes nothing smaller than this. */
#define SECTOR_BYTES 512
#define SMALL_ALIGNMENT 16

void *scratch_allocate(struct call *call, uint64_t size, uint64_t like) {
    uint64_t alignment = size >= SECTOR_BYTES ? PAGE_BYTES : SMALL_ALIGNMENT;
    uint64_t start = call->scratch_used + ((like - call->scratch_used) & (alignment - 1));
    if (start > SCRATCH_BYTES || size > SCRATCH_BYTES - start) {
        return NULL;
    }
    call->scratch_used = start + size;
    return thread_scratch(thread_current()) + start;
}

static bool needs_original(const struct buffer *buffer) {
    return buffer->extent != EXTENT_RESULT;
}

/* Makes what follows the writable part as readable as the program's memory is, and no more. */
static void add_faulting_part(const struct buffer *buffer, uint64_t claimed) {
    uint8_t *start = buffer->scratch + buffer->size;
    uint64_t address = buffer->address + buffer->size;
    uint64_t rest = page_up(claimed - buffer->size);
    uint64_t readable = buffer->extent == EXTENT_WHOLE ? user_readable(address, rest) : 0;
    user_read(start, address, readable);
    sys(SYS_mprotect, start, readable, PROT_READ);
    sys(SYS_mprotect, start + readable, rest - readable, PROT_NONE);
}

static void map_scratch(struct buffer *buffer, uint64_t claimed) {
    uint64_t offset = buffer->address % PAGE_BYTES;
    uint64_t span = page_up(offset + claimed);
    uint64_t total = span + (needs_original(buffer) ? page_up(buffer->size) : 0);
    long start =
        sys(SYS_mmap, 0, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (sys_failed(start)) {
        return;
    }
    buffer->mapped_pages = (uint32_t)(total / PAGE_BYTES);
    buffer->scratch = as_pointer((uint64_t)start + offset);
    buffer->original = needs_original(buffer) ? as_pointer((uint64_t)start + span) : NULL;
    if (buffer->size < claimed) {
        add_faulting_part(buffer, claimed);
    }
}

static bool take_thread_scratch(struct call *call, struct buffer *buffer) {
    uint64_t size = buffer->size;
    buffer->scratch = scratch_allocate(call, needs_original(buffer) ? 2 * size : size, buffer->address);
    buffer->original = buffer->scratch != NULL && needs_original(buffer) ? buffer->scratch + size : NULL;
    return buffer->scratch != NULL;
}

void scratch_attach(struct call *call, struct buffer *buffer, uint64_t claimed) {
    if (buffer->size < claimed || !take_thread_scratch(call, buffer)) {
        map_scratch(buffer, claimed);
    }
    if (buffer->original != NULL) {
        user_read(buffer->scratch, buffer->address, buffer->size);
        memcpy(buffer->original, buffer->scratch, buffer->size);
    }
}

static uint64_t next_change(const struct buffer *buffer, uint64_t offset, uint64_t end) {
    for (uint64_t now, before; offset + sizeof now <= end; offset += sizeof now) {
        __builtin_memcpy(&now, buffer->scratch + offset, sizeof now);
        __builtin_memcpy(&before, buffer->original + offset, sizeof before);
        if (now != before) {
            break;
        }
    }
    while (offset < end && buffer->scratch[offset] == buffer->original[offset]) {
        offset++;
    }
    return offset;
}

static uint64_t end_of_change(const struct buffer *buffer, uint64_t offset, uint64_t end) {
    while (offset < end && buffer->scratch[offset] != buffer->original[offset]) {
        offset++;
    }
    return offset;
}

bool scratch_copy_out(struct buffer *buffer) {
    uint64_t certain = buffer->extent == EXTENT_WITHIN_RESULT ? 0 : buffer->counted;
    uint64_t limit = buffer->size;
    uint64_t start = certain > 0 ? 0 : next_change(buffer, 0, limit);
    uint64_t reached = max_u64(start, certain);
    bool is_copied = user_write(buffer->address, buffer->scratch, certain);
    for (uint64_t run = next_change(buffer, reached, limit); is_copied && run < limit;
         run = next_change(buffer, reached, limit)) {
        reached = end_of_change(buffer, run, limit);
        is_copied = user_write(buffer->address + run, buffer->scratch + run, reached - run);
    }
    buffer->address += start;
    buffer->size = (uint32_t)(reached - start);
    return is_copied;
}

void scratch_release(const struct buffer *buffer) {
    if (buffer->mapped_pages != 0) {
        sys(SYS_munmap, page_down(as_address(buffer->scratch)), (uint64_t)buffer->mapped_pages * PAGE_BYTES);
    }
}
