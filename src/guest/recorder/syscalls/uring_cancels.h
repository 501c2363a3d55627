/* A program cancels a request by its own name for it, and the kernel may know that one by a ticket. */
#pragma once

#include "guest/recorder/syscalls/uring_handles.h"

/* Changes *name to what the kernel is to look for. If all with that name are to go, the runtime cancels those
 * that have tickets, and returns how many. `terms` has the other criteria, and `self` may be NULL. */
int32_t uring_cancels_aim(const struct uring_handle *handle, const struct request *self,
                          const struct sync_cancel *terms, uint64_t *name);
