/* Takes one syscall of the program's through its row, to its event. */
#pragma once

#include "guest/recorder/syscalls/call.h"

/* Serves the syscall at the thread's rip. `before` sees it first, while no event is open. */
void dispatch_syscall(void (*before)(const struct call *call));
