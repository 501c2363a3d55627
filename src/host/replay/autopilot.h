/* Replays a whole trace, with no debugger. */
#pragma once

#include "host/replay/apply/echo.h"
#include "host/replay/states/moment.h"
#include "host/trace/trace.h"

/* Fails if the trace is damaged or cut short, or the replay diverges. */
bool autopilot_run(struct trace *trace, struct echo_options echo);

/* The same, saving states from which to debug the first process. It loads none. */
bool autopilot_run_and_save(struct trace *trace, struct echo_options echo, struct saving_options saving);
