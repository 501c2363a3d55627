/* Replays a whole trace, with no debugger. */
#pragma once

#include "host/trace/trace.h"

struct echo_options {
    bool is_quiet;     /* the program's output is dropped */
    bool marks_output; /* each write is prefixed with its process and event */
};

/* Whether states of the replay are saved to disk, and loaded from it. With all zeros they are not. */
struct saving_options {
    uint64_t disk_limit; /* for the states of all traces, in bytes */
    uint64_t every;      /* if not 0: one is saved every so many steps, and loaded, whatever that costs */
};

/* Fails if the trace is damaged or cut short, or the replay diverges. */
bool autopilot_run(struct trace *trace, struct echo_options echo);

/* The same, saving states from which to debug the first process. It loads none. */
bool autopilot_run_and_save(struct trace *trace, struct echo_options echo, struct saving_options saving);

struct replay;

/* Runs to the end, or until *is_done if that is given. */
bool autopilot_drive(struct replay *replay, const bool *is_done);
