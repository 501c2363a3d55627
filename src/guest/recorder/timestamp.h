/* What rdtsc gives a recorded program. It never goes back, in any process of the recording. */
#pragma once

#include <stdint.h>

uint64_t timestamp_read(void);
