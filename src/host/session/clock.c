#include "host/session/clock.h"

#include "host/session/diversion.h"
#include "host/session/leaps.h"
#include "host/session/state.h"

enum stop_reason session_find_elapsed(struct session *session, uint64_t *elapsed) {
    if (!session_end_diversion(session)) {
        return STOPPED_BY_FAILURE;
    }
    const struct moment origin = debuggee_moment(session->debuggee);
    uint64_t latest;
    const uint64_t event = debuggee_next_event(session->debuggee, &latest);
    *elapsed = origin.elapsed;
    if (origin.time == origin.event_time || latest <= origin.elapsed) {
        return STOPPED_AT_GOAL;
    }
    const bool has_reported = timeline_has_reported(session->timeline);
    const enum stop_reason reason = timeline_seek_event(session->timeline, event).reason;
    const uint64_t steps = max_u64(debuggee_moment(session->debuggee).time, origin.time) - origin.event_time;
    leaps_return(session, moment_name_of(origin));
    timeline_set_reported(session->timeline, has_reported);
    const double part = (double)(origin.time - origin.event_time) / (double)steps;
    *elapsed += (uint64_t)(part * (double)(latest - origin.elapsed));
    return reason == STOPPED_AT_END ? STOPPED_AT_GOAL : reason;
}
