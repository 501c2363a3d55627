/* Serves the messages of recorded processes. A sender may be hostile, and less privileged than we are, so it
 * speaks only for a process that is in its own mailbox, and every number that it gives is checked. */
#pragma once

#include "host/record/supervisor/epochs.h"
#include "host/record/supervisor/execs.h"

struct requests {
    struct recorder *recorder;
    struct processes *processes;
    struct epochs *epochs; /* NULL in a recording that takes no snapshots */
    struct execs *execs;
};

/* Serves at least all that have been posted by now. */
void requests_serve(const struct requests *requests);
