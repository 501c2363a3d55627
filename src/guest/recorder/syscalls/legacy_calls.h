/* The 32-bit syscalls that a 64-bit program can make with int 0x80. */
#pragma once

#include "guest/recorder/syscalls/call.h"

/* The call that the thread is about to make. */
struct legacy_call legacy_calls_read(void);

/* An argument as the program passed it. */
uint32_t legacy_calls_argument(unsigned index);

/* For one that has no 64-bit equal. */
void legacy_calls_perform(struct call *call);
