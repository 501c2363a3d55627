/* Reads the clocks as the kernel's vDSO does, without a syscall. The program's own vDSO has been replaced, so
 * this runs a copy, to whose side it moves the kernel's pages once the program has read the time often. */
#pragma once

#include <time.h>

#include "core/channel/launch.h"

void clock_start_image(const struct clock_pages *pages);

/* Returns false if it takes a syscall after all. */
bool clock_read(clockid_t clock, struct timespec *time);
