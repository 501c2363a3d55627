/* Replays a whole trace, with no debugger. */
#pragma once

#include "host/store/trace.h"

struct echo_options {
    bool is_quiet;     /* the program's output is dropped */
    bool marks_output; /* each write is prefixed with its process and event */
};

/* Fails if the trace is damaged or cut short, or the replay diverges. */
bool autopilot_run(struct trace *trace, struct echo_options echo);

struct replay;

/* Runs to the end, or until *is_done if that is given. */
bool autopilot_drive(struct replay *replay, const bool *is_done);
