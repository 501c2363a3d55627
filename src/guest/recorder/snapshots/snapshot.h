/* Restates an address space and its threads in the middle of its stream, so that a replay can begin there.
 *
 * One is taken before the space first runs in each epoch. The members of a group need not take theirs
 * together: one that has not run since another's snapshot is still as it was then. */
#pragma once

#include "core/format/records.h"
#include "guest/recorder/base/threads.h"

/* The caller holds the token, and stands at its last event. */
void snapshot_take(void);

/* For turn_hooks. A debugger can then begin at the end of a process that has run for long. */
void snapshot_take_last(enum event_stop next);
