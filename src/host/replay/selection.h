/* Which streams one process depends on: those it was forked from, and those it shares memory with. */
#pragma once

#include "host/trace/trace.h"

/* Returns a flag for each of the trace's streams, which the caller frees; or NULL on failure. The process's
 * own are `first` and any later programs of `pid`. */
bool *selection_for(struct trace *trace, uint32_t pid, const struct trace_stream *first);
