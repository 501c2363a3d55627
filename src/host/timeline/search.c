/* Finds the latest hit before the present, by running forwards over stretches that lie ever further back.
 *
 * A hit costs a round trip to the replay process, thousands of times a lap of a tight loop. So the first
 * windows are short, and a scan that meets many hits gives up and bisects what is left of its window. */
#include "host/timeline/shortcuts.h"

#define FIRST_WINDOW 256
#define WINDOW_GROWTH 16
#define MOST_HITS 16

struct search {
    struct timeline *timeline;
    const struct traps *traps;
    uint64_t floor;        /* no hit before this counts */
    uint64_t signal_limit; /* nor a signal from this time on */
    uint32_t stepping_tid; /* nor this thread's breakpoints */
    uint64_t ceiling;      /* there is none from here to where the search began */

    bool has_hit;
    uint64_t hit_time; /* where to stop for it */
    struct run_result hit;
};

enum scan_outcome { SCAN_EMPTY, SCAN_FOUND_LAST, SCAN_CROWDED, SCAN_ABANDONED };

static bool counts(const struct search *search, const struct run_result *result, uint64_t time) {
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
static enum scan_outcome scan(struct search *search, uint64_t start, struct run_result *result) {
    struct timeline *timeline = search->timeline;
    struct run_request request = travel_request(search->traps);
    request.limit = search->ceiling;
    unsigned hits = 0;
    *result = travel_to(timeline, start);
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

static uint64_t next_start(const struct search *search, uint64_t *window) {
    if (search->has_hit) {
        uint64_t unknown = search->ceiling - search->hit_time;
        return search->hit_time + (unknown > MOST_HITS ? unknown / 2 : 0);
    }
    uint64_t nearest = waypoints_before(&search->timeline->waypoints, search->ceiling - 1)->time;
    const struct saved_state *state = shortcuts_before(search->timeline, search->ceiling - 1);
    nearest = state == NULL ? nearest : max_u64(nearest, state->at.time);
    uint64_t length = min_u64(*window, search->ceiling - max_u64(nearest, search->floor));
    *window = min_u64(*window, TIME_NEVER / WINDOW_GROWTH) * WINDOW_GROWTH;
    return search->ceiling - length;
}

/* Goes to `time`, and answers `result` unless that goes wrong. */
static struct run_result settle(struct timeline *timeline, uint64_t time, struct run_result result) {
    struct run_result arrival = travel_to(timeline, time);
    if (is_abandoned(&arrival)) {
        return arrival;
    }
    bool is_about_thread = result.reason != STOPPED_AT_END && result.reason != STOPPED_BY_REQUEST;
    return is_about_thread ? result : travel_result(timeline, result.reason);
}

/* Goes to the latest hit, or if there is none to `fallback_time`, answering `fallback`. An interrupted search
 * stops where it had got to, so that another takes up from there and misses nothing. */
static struct run_result search_back(struct search *search, uint64_t fallback_time,
                                     struct run_result fallback) {
    struct timeline *timeline = search->timeline;
    const struct traps *traps = search->traps;
    bool has_traps = traps->breakpoint_count > 0 || traps->watchpoint_count > 0 || traps->signals != 0;
    for (uint64_t window = FIRST_WINDOW; has_traps && search->ceiling > search->floor;) {
        uint64_t start = next_start(search, &window);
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

/* The time just after the latest instruction of any thread. */
static uint64_t after_last_instruction(const struct debuggee *debuggee) {
    uint64_t latest = 0;
    struct thread_view view;
    for (size_t index = 0; debuggee_thread(debuggee, index, &view); index++) {
        if (view.previous_instruction != TIME_NEVER) {
            latest = max_u64(latest, view.previous_instruction + 1);
        }
    }
    return latest;
}

static struct search begin_search(struct timeline *timeline, const struct traps *traps) {
    struct moment now = debuggee_moment(timeline->debuggee);
    return (struct search){.timeline = timeline,
                           .traps = traps,
                           .floor = max_u64(now.image_start, timeline->waypoints.points.items[0].time),
                           .ceiling = now.time};
}

struct run_result timeline_reverse_continue(struct timeline *timeline, const struct traps *traps) {
    struct search search = begin_search(timeline, traps);
    search.signal_limit = after_last_instruction(timeline->debuggee);
    return travel_finish(timeline,
                         search_back(&search, search.floor, travel_result(timeline, STOPPED_AT_END)));
}

struct run_result timeline_reverse_step(struct timeline *timeline, const struct traps *traps, uint32_t tid) {
    struct traps relevant = *traps;
    struct search search = begin_search(timeline, &relevant);
    struct thread_view view;
    if (!timeline_find_thread(timeline, tid, &view) || view.previous_instruction == TIME_NEVER ||
        view.previous_instruction < search.floor) {
        return (struct run_result){.reason = STOPPED_AT_END, .tid = tid};
    }
    search.floor = view.previous_instruction;
    search.stepping_tid = tid;
    relevant.signals = 0;
    if (search.ceiling - search.floor == 1) {
        relevant.breakpoint_count = 0; /* no other thread has run */
    }
    struct run_result done = {.reason = STOPPED_AT_GOAL, .tid = tid};
    return travel_finish(timeline, search_back(&search, search.floor, done));
}

struct run_result timeline_last_change(struct timeline *timeline, uint64_t address, uint64_t size) {
    const struct watchpoint watchpoint = {address, size, WATCH_CHANGE};
    const struct traps traps = {.watchpoints = &watchpoint, .watchpoint_count = 1};
    struct search search = begin_search(timeline, &traps);
    const uint64_t origin = search.ceiling;
    struct run_result result = search_back(&search, origin, travel_result(timeline, STOPPED_AT_END));
    return travel_now(timeline) == origin ? result : travel_finish(timeline, result);
}
