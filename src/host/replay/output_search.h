/* Finds where a program wrote some text. */
#pragma once

#include "host/trace/trace.h"

/* Finds the first write to stdout or stderr that completes `text`, by replaying the whole trace in silence.
 * Fails if there is none. No debuggee may be open. */
bool debuggee_find_output(struct trace *trace, const char *text, uint32_t *pid, uint64_t *event);
