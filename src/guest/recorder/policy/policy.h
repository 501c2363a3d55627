/* Who runs, and when a signal is delivered. This is all that the rest of the runtime knows of scheduling. */
#pragma once

#include "guest/recorder/syscalls/call.h"

/* In a new image, before the program runs. `executable` is a file id. */
void policy_start_image(uint32_t executable);
void policy_end_thread(const struct thread *thread);

/* No event is open. */
void policy_before_syscall(const struct call *call);

/* Whether the thread's trap was at one of the policy's own breakpoints. */
bool policy_claims_trap(void);

/* On each way out of the runtime, in this order. The second is called until it returns false, and the last
 * may go on with the program itself. */
void policy_intervene(void);
bool policy_attend(void);
void policy_resume(void);
