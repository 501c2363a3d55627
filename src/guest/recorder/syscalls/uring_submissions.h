/* Carries submissions from the program's view to the kernel. */
#pragma once

#include "guest/recorder/syscalls/uring_handles.h"

/* Returns what io_uring_enter would, had it nothing to wait for. `flags` may ask for ENTER_GETEVENTS, which
 * collects what is complete. It may give up the token. */
int64_t uring_submissions_send(const struct uring_handle *handle, uint32_t count, uint32_t flags);
