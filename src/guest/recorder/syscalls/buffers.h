/* The memory that a call writes. If others may run while it blocks, the kernel is pointed at scratch memory,
 * which is copied out once the token is back; so what the kernel writes becomes visible at the call's event.
 *
 * Nothing else may be copied out, as another thread may have written there meanwhile. Where the result does
 * not tell what was written, scratch memory starts as a copy of the buffer, and only what changes goes back.
 */
#pragma once

#include "guest/recorder/syscalls/row.h"

void buffers_declare_row(struct call *call, const struct syscall_row *row);

/* Declares `size` bytes at *pointer, which may be changed to point at scratch memory. Those that a
 * result counts are declared last, as a fault in any other would lose the count. */
void buffers_declare(struct call *call, uint64_t *pointer, uint64_t size, enum output_extent extent);

/* Declares the buffers of an array of iovecs, and may change *pointer to point at a copy of the array. */
void buffers_declare_vector(struct call *call, uint64_t *pointer, uint64_t count, enum output_extent extent);

/* As far as the program's mappings say. */
uint64_t buffers_writable_bytes(uint64_t address, uint64_t size);

static inline bool buffers_are_writable(uint64_t address, uint64_t size) {
    return buffers_writable_bytes(address, size) == size;
}

/* For a call whose result is not the count: says how many units went to buffers `first` to `end`. */
void buffers_count(struct call *call, uint32_t first, uint32_t end, uint64_t units);

/* Takes back the buffers from `first` on, which the kernel has not written. */
void buffers_discard(struct call *call, uint32_t first);

/* Says that the kernel wrote these bytes of scratch memory, even if it left them as they were. */
void buffers_mark_written(const struct buffer *buffer, uint64_t offset, uint64_t size);

/* Memory that lasts as long as the call, or NULL. */
void *buffers_allocate(struct call *call, uint64_t size);

/* Writes an output of a call that the runtime serves itself. Returns 0 or -EFAULT. */
int64_t buffers_store(struct call *call, uint64_t address, const void *bytes, size_t size);

/* The same for memory that the caller writes itself. */
void buffers_note_write(struct call *call, uint64_t address, uint64_t size);

/* Copies what the kernel wrote to the program. The call fails if that memory has gone meanwhile. */
void buffers_copy_out(struct call *call);

/* Adds the writes to the open event, having copied them out if that is still to do. */
void buffers_record(struct call *call);
