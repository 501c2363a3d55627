/* The syscalls of a thread that is traced, with the stops before and after them. */
#pragma once

#include "guest/recorder/syscalls/dispatch.h"

/* In place of dispatch_syscall. */
void traced_call_dispatch(call_observer *before);

/* After it, if a tracer has attached meanwhile. `start` is the arena's time before the call. */
void traced_call_adopt(uint64_t number, uint64_t start, int64_t result);
