/* What the program calls the lock or flag at an address. */
#pragma once

#include "host/why/explanation.h"

/* By a global, or else by a variable of the visit's thread, or what one points to. NULL if there is none. */
char *hang_name_of(const struct visit *visit, uint64_t address);
