#include "host/timeline/reverse_search.h"

#include "host/timeline/seek.h"

#define FIRST_SPAN 256
#define SPAN_GROWTH 16
#define MOST_HITS 16

enum scan_outcome { SCAN_EMPTY, SCAN_FOUND_LAST, SCAN_CROWDED, SCAN_ABANDONED };

static bool counts(const struct reverse_search *search, const struct run_result *result, uint64_t time) {
    switch (result->reason) {
    case STOPPED_AT_BREAKPOINT:
        return time < search->ceiling && result->tid != search->stepping_tid;
    case STOPPED_BEFORE_SIGNAL:
        return time < min_u64(search->ceiling, search->signal_limit);
    default:
        return result->reason == STOPPED_BY_WATCHPOINT;
    }
}

static bool is_abandoned(const struct run_result *result) {
    return result->reason == STOPPED_BY_FAILURE || result->reason == STOPPED_BY_REQUEST;
}

/* Runs from `start` to the ceiling. If it is abandoned, *result says why. */
static enum scan_outcome scan(struct reverse_search *search, uint64_t start, struct run_result *result) {
    struct timeline *timeline = search->timeline;
    struct run_request request = traps_request(search->traps);
    request.limit = search->ceiling;
    unsigned hits = 0;
    *result = seek_time(timeline, start);
    while (!is_abandoned(result) && result->reason != STOPPED_AT_END &&
           travel_now(timeline) < request.limit) {
        /* So few steps are quicker to finish than to split. */
        if (hits >= MOST_HITS && request.limit - travel_now(timeline) > MOST_HITS) {
            return SCAN_CROWDED;
        }
        request.checks_start =
            result->reason != STOPPED_AT_BREAKPOINT && result->reason != STOPPED_BEFORE_SIGNAL;
        *result = travel_run(timeline, request, PACE_SPARSE);
        uint64_t now = travel_now(timeline);
        if (counts(search, result, now)) {
            search->has_hit = true;
            search->hit = *result;
            search->hit_time = result->reason == STOPPED_BY_WATCHPOINT ? now - 1 : now;
            hits++;
        }
    }
    if (is_abandoned(result)) {
        return SCAN_ABANDONED;
    }
    return hits > 0 ? SCAN_FOUND_LAST : SCAN_EMPTY;
}

static uint64_t next_start(const struct reverse_search *search, uint64_t *span) {
    if (search->has_hit) {
        uint64_t unknown = search->ceiling - search->hit_time;
        return search->hit_time + (unknown > MOST_HITS ? unknown / 2 : 0);
    }
    uint64_t nearest = waypoints_before(&search->timeline->waypoints, search->ceiling - 1)->time;
    const struct saved_state *state = seek_state_before(search->timeline, search->ceiling - 1);
    nearest = state == NULL ? nearest : max_u64(nearest, state->at.time);
    uint64_t length = min_u64(*span, search->ceiling - max_u64(nearest, search->floor));
    *span = min_u64(*span, TIME_NEVER / SPAN_GROWTH) * SPAN_GROWTH;
    return search->ceiling - length;
}

/* Goes to `time`, and answers `result` unless that goes wrong. */
static struct run_result settle(struct timeline *timeline, uint64_t time, struct run_result result) {
    struct run_result arrival = seek_time(timeline, time);
    if (is_abandoned(&arrival)) {
        return arrival;
    }
    bool is_about_thread = result.reason != STOPPED_AT_END && result.reason != STOPPED_BY_REQUEST;
    return is_about_thread ? result : travel_result(timeline, result.reason);
}

struct run_result reverse_search_run(struct reverse_search *search, uint64_t fallback_time,
                                     struct run_result fallback) {
    struct timeline *timeline = search->timeline;
    const bool has_traps = !traps_are_empty(search->traps);
    for (uint64_t span = FIRST_SPAN; has_traps && search->ceiling > search->floor;) {
        uint64_t start = next_start(search, &span);
        struct run_result result;
        enum scan_outcome outcome = scan(search, start, &result);
        if (outcome == SCAN_ABANDONED) {
            return result.reason == STOPPED_BY_FAILURE ? result : settle(timeline, search->ceiling, result);
        }
        if (outcome == SCAN_FOUND_LAST) {
            return settle(timeline, search->hit_time, search->hit);
        }
        if (outcome == SCAN_EMPTY) {
            search->ceiling = start;
        }
    }
    return settle(timeline, fallback_time, fallback);
}

struct reverse_search reverse_search_begin(struct timeline *timeline, const struct traps *traps) {
    struct moment now = debuggee_moment(timeline->debuggee);
    return (struct reverse_search){.timeline = timeline,
                                   .traps = traps,
                                   .floor =
                                       max_u64(now.image_start, timeline->waypoints.points.items[0].time),
                                   .ceiling = now.time};
}
