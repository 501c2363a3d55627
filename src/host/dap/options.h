/* What the command line gives the debug adapter. */
#pragma once

#include "host/session/start.h"

/* A `launch` request overrides the trace and the start. */
struct dap_options {
    const char *trace; /* NULL for the latest */
    struct start_request start;
    uint64_t memory_budget;
};
