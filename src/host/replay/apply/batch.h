/* Hands the stub a series of events that it can apply without the controller. */
#pragma once

#include "host/replay/apply/replay.h"

/* Puts in the channel as many of the turn's events as are simple and belong to its thread, come before event
 * `horizon`, are at none of the channel's breakpoints and write to none of its watchpoints. There are at most
 * `most`. */
void batch_fill(const struct turn *turn, uint64_t horizon, uint64_t most);

/* Whether its syscall can make a process. No batch holds such an event, since a debugger may stop for it. */
bool batch_may_fork(const struct event_record *event);
