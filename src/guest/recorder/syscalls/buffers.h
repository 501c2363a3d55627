/* The memory that a call writes. If others may run while it blocks, the kernel is pointed at scratch memory,
 * which is copied out once the token is back; so what the kernel writes becomes visible at the call's event.
 */
#pragma once

#include "guest/recorder/syscalls/row.h"

void buffers_declare_row(struct call *call, const struct syscall_row *row);

/* Declares `size` bytes at *pointer, which may be changed to point at scratch memory. */
void buffers_declare(struct call *call, uint64_t *pointer, uint64_t size, enum output_extent extent);

/* Declares the buffers of an array of iovecs, and may change *pointer to point at a copy of the array. */
void buffers_declare_vector(struct call *call, uint64_t *pointer, uint64_t count, enum output_extent extent);

/* Memory that lasts as long as the call, or NULL. */
void *buffers_allocate(struct call *call, uint64_t size);

/* Writes an output of a call that the runtime serves itself. Returns 0 or -EFAULT. */
int64_t buffers_store(struct call *call, uint64_t address, const void *bytes, size_t size);

/* Copies out, and adds the writes to the open event. */
void buffers_record(struct call *call);
