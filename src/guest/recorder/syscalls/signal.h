/* What the signal calls have to do with others. */
#pragma once

#include "guest/recorder/syscalls/call.h"

/* If a read was from a signalfd, restores each SIGCHLD that the supervisor has sent to a tracer. */
void signal_review_read(const struct call *call);

/* Makes a call that waits under a mask of its own, whose address it keeps at `pointer`. The signal that ends
 * the call is delivered under that mask. */
void signal_wait_masked(struct call *call, uint64_t *pointer, uint64_t size);
