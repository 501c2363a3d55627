/* Serves a session to a debugger that speaks gdb's remote protocol. */
#pragma once

#include "host/gdb/launch.h"
#include "host/session/start.h"

struct server_options {
    struct start start;
    uint64_t memory_budget; /* as in session_options */

    const char *host;
    uint16_t port;
    bool launches_debugger; /* otherwise it prints how to connect, and waits */
    bool keeps_listening;
    bool serves_files;
    struct launch_options launch;
};

/* Reports any trouble, and returns the status to exit with. It leaves no process behind. */
int server_run(struct trace *trace, const struct server_options *options);
