/* mlockall, done one mapping at a time. The kernel's own would lock the gigabytes that the runtime reserves,
 * and count them against the program's limit. */
#pragma once

#include "guest/recorder/base/runtime.h"

/* Returns what mlockall would. */
int64_t locks_lock_all(uint32_t flags);

/* The flags of an MCL_FUTURE that is in force, or 0. Setting them locks nothing. */
uint32_t locks_future(void);
void locks_set_future(uint32_t flags);

/* Before and after the program maps memory. The first says whether the limit lets it. */
bool locks_admit(uint64_t size);
void locks_apply(uint64_t start, uint64_t end);

/* Hands MCL_FUTURE to the kernel, as the runtime leaves the process. */
void locks_hand_back(void);
