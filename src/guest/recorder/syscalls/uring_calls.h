/* The calls that make, map and enter an io_uring. */
#pragma once

#include "guest/recorder/syscalls/call.h"

/* Before an mmap: if it is of one of our rings, turns it into one of plain memory, which becomes a view as it
 * is recorded. Returns false, having failed the call, if the ring has nothing at that offset. */
bool uring_calls_divert_mapping(struct call *call);
void uring_calls_record_view(const struct call *call);

/* Whether a descriptor is an io_uring. One that another address space made cannot be mapped. */
bool uring_calls_is_ring(uint64_t descriptor);
