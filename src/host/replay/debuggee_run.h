/* Moves the debuggee forwards. */
#pragma once

#include "host/replay/requests.h"

struct debuggee;

struct run_result debuggee_run(struct debuggee *debuggee, const struct run_request *request);
