/* Starts the recording of a running process: maps the runtime into it, and sends every thread there. */
#pragma once

#include "host/record/planting.h"

/* If this fails, the process is as it was. */
bool attaching_start(struct session *session, pid_t pid, struct planted *planted);
