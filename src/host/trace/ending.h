/* SIGKILL gives a process no time to record where it was, so a complete trace can still lack the end of one.
 */
#pragma once

#include "host/trace/trace.h"

/* Says so, if that is how the recorded program ended. */
void ending_report_if_killed(struct trace *trace);
