#include "host/replay/observe/observer.h"

bool observer_open(struct observer *observer, const struct replay *replay) {
    observer->channel = replay->common.engine.channel;
    return breakpoints_place(&observer->breakpoints, observer->channel) &&
           watchpoints_place(&observer->watchpoints, observer->channel, replay->kept);
}

void observer_close(struct observer *observer) {
    observer->channel->run.breakpoint_count = observer->channel->run.watchpoint_count = 0;
    breakpoints_free(&observer->breakpoints);
    watchpoints_free(&observer->watchpoints);
}

/* The probes stay in place for other processes, whose stub passes them by. */
void observer_prepare(const struct observer *observer, bool is_observed, struct advance *advance) {
    struct run_state *run = &observer->channel->run;
    run->breakpoint_count = is_observed ? (uint32_t)observer->breakpoints.count : 0;
    run->watchpoint_count = is_observed ? (uint32_t)observer->watchpoints.count : 0;
    advance->breakpoints = observer->breakpoints.probes.items;
    advance->breakpoint_count = observer->breakpoints.probes.count;
    advance->mode = is_observed ? observer->watchpoints.mode : WATCH_NOTHING;
}
