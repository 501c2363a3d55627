/* Whether one processor can stand in for that which made a trace. */
#pragma once

#include "host/trace/trace.h"

/* Fails if it lacks something that the program is sure to have used, and warns of what it only may have. */
bool processor_check(const struct trace *trace, const struct cpuid_table *table, struct xstate_layout layout);
bool processor_check_this(const struct trace *trace);
