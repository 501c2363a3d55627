/* The thread that empties the rings into the trace, and keeps the arena's coarse clock. */
#pragma once

#include "host/record/supervisor/epochs.h"

struct drain;

/* `epochs` is NULL in a recording that takes no snapshots. */
struct drain *drain_start(struct recorder *recorder, struct epochs *epochs);

/* Empties every ring, ends the thread and frees it. */
void drain_finish(struct drain *drain);
