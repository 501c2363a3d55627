/* Turns what the user asked to see into a process of the trace, and a point in its life. */
#pragma once

#include "host/gdb/server.h"

/* All zeros asks for the start of the first process. */
struct selection {
    const char *process; /* a pid or a command */
    bool starts_at_fork;
    uint64_t event;
    const char *output;
    bool is_end;
};

enum selection_outcome { SELECTION_MADE, SELECTION_NOT_FOUND, SELECTION_BAD_TRACE };

/* Fills in the options' process and starting point, or notes a failure. */
enum selection_outcome selection_resolve(struct trace *trace, const struct selection *selection,
                                         struct server_options *options);
