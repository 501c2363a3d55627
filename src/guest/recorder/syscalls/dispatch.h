/* Takes one syscall of the program's through its row, to its event. */
#pragma once

#include "guest/recorder/syscalls/call.h"

typedef void call_observer(const struct call *call);

/* Serves the syscall at the thread's rip, and returns its result. `before` sees it first, while no event is
 * open. */
int64_t dispatch_syscall(call_observer *before);
