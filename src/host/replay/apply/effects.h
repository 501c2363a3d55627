/* Applies an event to a thread that has reached it. */
#pragma once

#include "host/replay/apply/replay.h"

/* Checks the thread's registers against the event first, and moves the replica on to its next event after. */
bool effects_apply(const struct turn *turn);
