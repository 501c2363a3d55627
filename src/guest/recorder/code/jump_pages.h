/* Small pieces of code within a 32-bit jump of the program's, which lead into the runtime. */
#pragma once

#include "guest/recorder/base/runtime.h"

/* Writes code that runs `lead` and then enters the runtime for patch `patch`. Returns its address, which a
 * jump at `near` can reach, or 0. */
uint64_t jump_pages_add(uint64_t near, const uint8_t *lead, size_t lead_size, uint32_t patch);

bool jump_pages_overlap(uint64_t start, uint64_t end);

/* No jump may lead to them any more. */
void jump_pages_unmap_all(void);
