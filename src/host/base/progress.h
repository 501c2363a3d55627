/* A line on stderr that shows long work to be alive. It is drawn only on a terminal, and only once the work
 * has lasted a moment. There is one such line, for one thread to use. */
#pragma once

#include <stdint.h>

#include "host/base/text.h"

/* If this names a descriptor, each line is written there instead, for a front end that runs us. */
#define PROGRESS_VARIABLE "REPRISE_PROGRESS_FD"

/* Call as often as is convenient: it reads a clock, and draws ten times a second at most. The first call
 * marks the start of the work. */
void progress_show(const char *format, ...) PRINTF_LIKE(1);

/* Shows "ACTIVITY: 42%". */
void progress_show_share(const char *activity, uint64_t done, uint64_t total);

/* Takes the line off the screen until it is next due. Call it before printing; `report` does. */
void progress_hide(void);

/* Hides the line, and marks the end of the work. */
void progress_finish(void);
