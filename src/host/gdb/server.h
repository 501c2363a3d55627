/* Replays one process of a trace for a debugger. */
#pragma once

#include "host/gdb/launch.h"
#include "host/replay/debuggee.h"

/* Where the debugger finds the process. With nothing set, before its first instruction. */
struct starting_point {
    const struct image_record *image; /* once it has become this program */
    uint64_t event;
    bool is_end;
};

struct server_options {
    struct debuggee_options debuggee;
    struct starting_point start;
    uint64_t memory_budget;

    const char *host;
    uint16_t port;
    bool launches_debugger; /* otherwise it prints how to connect, and waits */
    bool keeps_listening;
    bool serves_files;
    struct launch_options launch;
};

/* Reports any trouble, and returns the status to exit with. It leaves no process behind. */
int server_run(struct trace *trace, const struct server_options *options);
