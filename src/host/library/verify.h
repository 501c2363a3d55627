/* Checks all of a trace without running any of it. */
#pragma once

#include "host/trace/trace.h"

struct verification {
    uint64_t event_count;
    size_t debug_file_count;
};

/* Fails at the first damage. Being cut short is none. */
bool verify_trace(struct trace *trace, struct verification *found);
