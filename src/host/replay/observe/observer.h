/* All that one run looks out for. Observing never changes what the replay does. */
#pragma once

#include "host/replay/apply/advance.h"
#include "host/replay/observe/breakpoints.h"
#include "host/replay/observe/watchpoints.h"

/* Begin with the items and counts of the breakpoints and watchpoints set, and zeros. */
struct observer {
    struct replay_channel *channel;
    struct breakpoints breakpoints;
    struct watchpoints watchpoints;
};

/* Observes the replica that the replay keeps. The caller closes it, even after a failure. */
bool observer_open(struct observer *observer, const struct replay *replay);
void observer_close(struct observer *observer);

/* Readies the channel, and an advance, for a thread that is observed or for one of some other process. */
void observer_prepare(const struct observer *observer, bool is_observed, struct advance *advance);
