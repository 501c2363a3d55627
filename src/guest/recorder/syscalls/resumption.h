/* restart_syscall, for a tracee. The kernel forgets what there was to resume as soon as the runtime's handler
 * returns. So the call is made afresh, with what is left of its time. */
#pragma once

#include "guest/recorder/syscalls/call.h"

/* Before each call. Returns the number of the one to make. */
uint64_t resumption_begin(uint64_t number);

/* In its place, for a call that began before the thread was traced, at this time of the arena's. */
void resumption_adopt(uint64_t start);

/* The call has been interrupted, and may be resumed. */
void resumption_keep(uint64_t number);

void resumption_shorten_timeout(struct call *call);
