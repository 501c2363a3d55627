/* A process under mlockall(MCL_FUTURE) would lock all that the recorder maps in it. So the runtime takes that
 * duty over from the kernel for as long as it is there. */
#pragma once

#include "host/record/attach/freezing.h"

/* Returns the flags that were in force, or 0. What is locked already stays so. */
uint32_t future_locks_take(struct frozen_process *process);

/* For an attachment that fails. */
void future_locks_give_back(struct frozen_process *process, uint32_t flags);
