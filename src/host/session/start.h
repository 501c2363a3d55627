/* Turns what the user asked to see into a process of the trace, and a point in its life. */
#pragma once

#include "host/replay/debuggee.h"

/* All zeros asks for the start of the first process. At most one of `at`, `event`, `output` and `is_end` is
 * set. */
struct start_request {
    const char *process; /* a pid or a command */
    bool starts_at_fork;
    struct moment_name at;
    uint64_t event;
    const char *output; /* after the first write that completes this text */
    bool is_end;

    struct echo_options echo; /* what becomes of the program's output */
    struct saving_options saving;
    bool avoids_snapshots; /* everything is replayed from the process's start */
};

/* With neither an image nor an event, it lies before the process's first instruction. */
struct start {
    struct debuggee_options debuggee;
    const struct image_record *image; /* once the process has become this program */
    uint64_t event;
    struct moment_name at; /* if it has a pid: some steps after that event */
    bool avoids_snapshots;
};

enum start_outcome {
    START_FOUND,
    START_NOT_FOUND,
    START_BAD_TRACE, /* it is damaged, or this processor cannot replay it */
};

/* Notes a failure unless the start is found. No session may exist, since finding output takes a replay. */
enum start_outcome start_find(struct trace *trace, const struct start_request *request, struct start *start);
