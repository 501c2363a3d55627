/* Scratch memory that stands in for a buffer of the program's. To the kernel it looks like that buffer: it is
 * aligned alike, and faults where that would. */
#pragma once

#include "guest/recorder/syscalls/call.h"

/* Memory that lasts as long as the call, or NULL. It is aligned as `like` is, as far as the kernel can care.
 */
void *scratch_allocate(struct call *call, uint64_t size, uint64_t like);

/* The kernel will be told that the buffer has `claimed` bytes, of which only its `size` can be written.
 * Without memory the buffer is left as it was. */
void scratch_attach(struct call *call, struct buffer *buffer, uint64_t claimed);

/* Copies out what the kernel wrote, and narrows the buffer to a range that holds all of that. Returns false
 * if the program's memory faults. */
bool scratch_copy_out(struct buffer *buffer);

void scratch_release(const struct buffer *buffer);
