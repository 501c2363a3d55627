/* Chooses where breakpoints go. A timer stops a thread where it spends its time, and so all but never in a
 * window of two instructions that runs once. A breakpoint is as likely there as in the hottest loop. They go
 * near code that the thread has been running. */
#pragma once

#include <stdint.h>

/* `file` is the id of the executable. */
void placement_start_image(uint32_t file);

/* Adds to the open event. */
void placement_add_breakpoints(void);
