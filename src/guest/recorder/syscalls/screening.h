/* The two ways in which a program can have its own syscalls turned away: Syscall User Dispatch and seccomp.
 * The runtime applies both itself, to each call as the program made it. The kernel would see other addresses
 * and arguments, and would miss the calls that the runtime serves. */
#pragma once

#include "guest/recorder/syscalls/call.h"
#include "guest/recorder/syscalls/seccomp.h"
#include "guest/recorder/syscalls/user_dispatch.h"

static inline bool screening_is_on(const struct thread *thread) {
    return filters_of(thread)->size != 0 || user_dispatch_of(thread)->mode != 0;
}

/* Whether the call is to be made. If not, its result is set. */
bool screening_admits(struct call *call);

/* Whether a filter wants the thread's tracer to see the call, and with what message. */
bool screening_calls_tracer(uint64_t *message);

/* The kernel's vDSO would have made no syscall. */
bool screening_is_from_vdso(void);
