/* Starts the recording of a running process: maps the runtime into it, and sends every thread there. */
#pragma once

#include "host/record/supervisor/launching.h"

/* If this fails, the process is as it was. */
bool attaching_start(struct recorder *recorder, pid_t pid, struct launched *launched);
