/* What rdtsc gives a recorded program. It never goes back, in any of the processes of one user. */
#pragma once

#include <stdint.h>

uint64_t timestamp_read(void);
