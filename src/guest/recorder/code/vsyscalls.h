/* Calls through the vsyscall page. Syscall User Dispatch does not see them, and only a seccomp filter does. A
 * filter slows every syscall and can never be removed, so there is one only where a file has such an address.
 */
#pragma once

#include <signal.h>

#include "guest/recorder/base/thread.h"

void vsyscalls_trap(void);

/* Whether a signal is the filter's. If so, this takes the thread back to the entry that it called. */
bool vsyscalls_claim(const siginfo_t *info);

/* Makes the call, and records it as one instruction. Returns false if it faults instead. */
bool vsyscalls_run(void);
