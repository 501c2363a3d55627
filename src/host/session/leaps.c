#include "host/session/leaps.h"

#include "host/base/report.h"
#include "host/session/opening.h"
#include "host/trace/stream_reader.h"

#define SEGMENT_SHIFT 54

static struct run_result result_of(const struct session *session, enum stop_reason reason) {
    return (struct run_result){.reason = reason, .tid = debuggee_moment(session->debuggee).tid};
}

static uint64_t time_of(size_t segment) {
    return ((uint64_t)segment << SEGMENT_SHIFT) + 1;
}

uint64_t leaps_time_offset(const struct session *session) {
    const struct snapshot_mark mark = debuggee_moment(session->debuggee).snapshot;
    const struct own_snapshot *snapshot = snapshots_find(&session->snapshots, session->trace, mark.segment);
    return snapshot == NULL ? 0 : time_of(snapshot->segment) - mark.time;
}

bool leaps_approach(struct session *session, uint64_t event) {
    const struct own_snapshot *best = snapshots_before(&session->snapshots, event);
    const struct own_snapshot *first = session->first_snapshot;
    const bool is_within_reach = first == NULL || first->event <= event;
    if (best == first ||
        (is_within_reach &&
         (session->counts_ticks || timeline_has_foothold(session->timeline, best->event, event)))) {
        return true;
    }
    return session_open_before(session, event);
}

struct run_result leaps_to_event(struct session *session, uint64_t event) {
    return leaps_approach(session, event) ? timeline_seek_event(session->timeline, event)
                                          : result_of(session, STOPPED_BY_FAILURE);
}

/* A time may lie a little before its snapshot, as one that was worked out from another does. */
static const struct own_snapshot *snapshot_of_time(const struct session *session, uint64_t time) {
    const uint64_t segment = ((time >> (SEGMENT_SHIFT - 1)) + 1) / 2;
    VECTOR_EACH(snapshot, &session->snapshots) {
        if (snapshot->segment == segment) {
            return snapshot;
        }
    }
    return NULL;
}

struct run_result leaps_to_time(struct session *session, uint64_t time, struct run_result stop) {
    const struct own_snapshot *snapshot = snapshot_of_time(session, time);
    if (snapshot == NULL) {
        return leaps_approach(session, 0) ? timeline_revisit(session->timeline, time, stop)
                                          : result_of(session, STOPPED_BY_FAILURE);
    }
    const int64_t steps = (int64_t)(time - time_of(snapshot->segment));
    struct run_result result = {.reason = STOPPED_AT_GOAL};
    if (debuggee_moment(session->debuggee).snapshot.segment !=
        session->trace->segments.items[snapshot->segment].number) {
        result = leaps_to_event(session, snapshot->event);
    }
    while (result.reason == STOPPED_AT_GOAL || result.reason == STOPPED_AT_END) {
        const int64_t goal = (int64_t)debuggee_moment(session->debuggee).snapshot.time + steps;
        if (goal >= 1 || session->first_snapshot == NULL) {
            return timeline_revisit(session->timeline, goal >= 1 ? (uint64_t)goal : 0, stop);
        }
        result = leaps_reach_further(session);
    }
    return result;
}

void leaps_return(struct session *session, struct moment_name name) {
    char *cause = heap_format("%s", failure_text());
    session->is_deaf = true;
    timeline_forget_interrupt(session->timeline);
    if (leaps_approach(session, name.event)) {
        timeline_seek_name(session->timeline, name);
    }
    session->is_deaf = false;
    failure_note("%s", cause);
    free(cause);
}

static struct run_result reach_before(struct session *session, uint64_t event) {
    const struct moment_name origin = moment_name_of(debuggee_moment(session->debuggee));
    const bool has_reported = timeline_has_reported(session->timeline);
    struct run_result result = session_open_before(session, event)
                                   ? timeline_seek_name(session->timeline, origin)
                                   : result_of(session, STOPPED_BY_FAILURE);
    if (result.reason != STOPPED_AT_GOAL) {
        leaps_return(session, origin);
        result = result_of(session, result.reason == STOPPED_BY_REQUEST ? result.reason : STOPPED_BY_FAILURE);
    }
    timeline_set_reported(session->timeline, has_reported);
    return result;
}

/* It doubles the reach, as each time the whole of that is run again. */
struct run_result leaps_reach_further(struct session *session) {
    const struct own_snapshot *first = session->first_snapshot;
    const struct own_snapshot *latest =
        snapshots_before(&session->snapshots, debuggee_moment(session->debuggee).event);
    const size_t stride = max_u64((size_t)(latest - first), 1);
    const bool is_near_start = stride > (size_t)(first - session->snapshots.items);
    return reach_before(session, is_near_start ? 0 : min_u64((first - stride)->event, first->event - 1));
}

struct run_result leaps_reach_program(struct session *session) {
    return reach_before(session, leaps_first_event_of(session, session->first_snapshot) - 1);
}

bool leaps_has_hidden_past(const struct session *session) {
    return session->first_snapshot != NULL && debuggee_moment(session->debuggee).image_start == 1;
}

uint64_t leaps_first_event_of(const struct session *session, const struct own_snapshot *snapshot) {
    struct stream_reader reader =
        stream_reader_open(session->trace, trace_find_stream(session->trace, snapshot->stream));
    const struct event_record *event;
    const uint64_t number = stream_reader_peek(&reader, &event) && event != NULL ? event->number : 0;
    stream_reader_rest(&reader);
    return number;
}
