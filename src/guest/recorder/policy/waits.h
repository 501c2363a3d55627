/* What a syscall is about to wait for, as far as its arguments tell. */
#pragma once

#include "guest/recorder/syscalls/call.h"

/* A time-out is there for when something has gone wrong, so a long one is not provoked. */
#define LONGEST_PROVOKED_TIME_OUT (120 * MILLISECOND)

bool waits_is_clone(const struct call *call);
bool waits_may_block(const struct call *call);

/* The futex that the call waits on for as long as that holds `*value`, or 0. */
uint64_t waits_futex(const struct call *call, uint32_t *value);

/* For such a call: whether nothing but another thread of the program can end the wait, or kill it. */
bool waits_only_for_threads(const struct call *call);

/* How long the call will last if nothing ends it sooner, or 0 if that is not to be waited for. */
uint64_t waits_duration(const struct call *call);

/* If the call sets a timer that sends a signal, gives the time until it does, or 0 for never. */
bool waits_sets_timer(const struct call *call, uint64_t *delay);
