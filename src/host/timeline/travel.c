#include "host/timeline/travel.h"

#include "core/base/sys.h"

#define SHORTEST_INTERVAL (8 * MILLISECOND)
/* Replay runs this many times as long as its checkpoints cost. */
#define RUN_PER_SAVE 8
/* A fault and a copy, for the first write to a page after a fork. */
#define PAGE_COPY_COST (2 * MICROSECOND)

struct run_result travel_result(const struct timeline *timeline, enum stop_reason reason) {
    return (struct run_result){.reason = reason, .tid = debuggee_moment(timeline->debuggee).tid};
}

struct run_result travel_finish(struct timeline *timeline, struct run_result result) {
    timeline->has_reported = result.reason == STOPPED_AT_BREAKPOINT || result.reason == STOPPED_BEFORE_SIGNAL;
    return result;
}

bool travel_restore(struct timeline *timeline, const struct waypoint *point) {
    timeline->lead = 0;
    return debuggee_restore(timeline->debuggee, point->checkpoint);
}

bool travel_save(struct timeline *timeline) {
    uint64_t now = travel_now(timeline);
    if (timeline->waypoints.points.count > 0 && waypoints_before(&timeline->waypoints, now)->time == now) {
        return true;
    }
    uint64_t started = timeline->options.clock();
    uint64_t written;
    bool is_saved = waypoints_add(&timeline->waypoints, timeline->lead, &written);
    uint64_t cost = timeline->options.clock() - started + written / PAGE_BYTES * PAGE_COPY_COST;
    /* After a failure, such as a limit on processes, replay goes on with the checkpoints that it has. */
    timeline->save_cost = is_saved ? (timeline->save_cost + cost) / 2 : SECOND;
    timeline->lead = is_saved ? 0 : timeline->lead;
    return is_saved;
}

bool travel_poll(void *context, uint64_t event) {
    struct timeline *timeline = context;
    const struct timeline_options *options = &timeline->options;
    if (!timeline->is_interrupted && options->should_stop != NULL) {
        timeline->is_interrupted = options->should_stop(options->context, event);
    }
    return timeline->is_interrupted || options->clock() >= timeline->pause_at;
}

bool travel_take_interrupt(struct timeline *timeline) {
    travel_poll(timeline, debuggee_moment(timeline->debuggee).event);
    bool is_interrupted = timeline->is_interrupted;
    timeline->is_interrupted = false;
    return is_interrupted;
}

/* Runs until the request is met or `duration` has passed, and keeps the lead up to date. */
static struct run_result run_for(struct timeline *timeline, const struct run_request *request,
                                 uint64_t duration) {
    uint64_t from = travel_now(timeline);
    uint64_t started = timeline->options.clock();
    timeline->pause_at = started + duration;
    struct run_result result = debuggee_run(timeline->debuggee, request);
    uint64_t taken = timeline->options.clock() - started;
    uint64_t now = travel_now(timeline);
    uint64_t passed = waypoints_before(&timeline->waypoints, now)->time;
    if (passed > from) {
        timeline->lead = (uint64_t)((double)taken * (double)(now - passed) / (double)(now - from));
    } else {
        timeline->lead += taken;
    }
    return result;
}

/* Goes to the step before the failure if that can be done, and otherwise to a checkpoint. */
static struct run_result recover(struct timeline *timeline) {
    char *cause = heap_format("%s", failure_text());
    struct run_request request = {.limit = max_u64(travel_now(timeline), 1) - 1};
    const struct waypoint *point = waypoints_before(&timeline->waypoints, request.limit);
    if (travel_restore(timeline, point) && point->time < request.limit &&
        debuggee_run(timeline->debuggee, &request).reason == STOPPED_BY_FAILURE) {
        travel_restore(timeline, point);
    }
    failure_note("%s", cause);
    free(cause);
    return travel_result(timeline, STOPPED_BY_FAILURE);
}

struct run_result travel_run(struct timeline *timeline, struct run_request request, enum pace pace) {
    request.should_stop = travel_poll;
    request.context = timeline;
    while (!travel_take_interrupt(timeline)) {
        uint64_t from = travel_now(timeline);
        uint64_t interval = pace * max_u64(SHORTEST_INTERVAL, RUN_PER_SAVE * timeline->save_cost);
        struct run_result result =
            run_for(timeline, &request, timeline->lead < interval ? interval - timeline->lead : interval);
        if (result.reason == STOPPED_BY_FAILURE) {
            return recover(timeline);
        }
        if (timeline->lead >= interval && !timeline->is_interrupted) {
            travel_save(timeline);
        }
        if (result.reason != STOPPED_BY_REQUEST) {
            return result;
        }
        request.checks_start |= travel_now(timeline) != from;
    }
    return travel_result(timeline, STOPPED_BY_REQUEST);
}

struct run_result travel_run_through(struct timeline *timeline, struct run_request request) {
    struct run_result result;
    do {
        result = travel_run(timeline, request, PACE_DENSE);
    } while (result.reason == STOPPED_AFTER_EXEC);
    return result;
}
