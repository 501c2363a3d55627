/* Chaos scheduling, which works on top of the plain kind. All that it does to a program is to hold threads
 * back between instructions, for a bounded time, which Linux is always free to do. Each function does its
 * part of the one with the same name in policy.h. */
#pragma once

#include "guest/recorder/syscalls/call.h"

void chaos_start_image(uint32_t executable);
void chaos_end_thread(const struct thread *thread);
void chaos_before_syscall(const struct call *call);
bool chaos_claims_trap(void);
void chaos_intervene(void);
void chaos_resume(void);
