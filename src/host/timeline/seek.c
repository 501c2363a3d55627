#include "host/timeline/seek.h"

#include "core/base/sys.h"

/* A seek offers to take a checkpoint at these many steps before its goal, since the next is likely to be a
 * little further back. */
static const uint64_t approaches[] = {1UL << 21, 1UL << 14};
#define SHORTEST_APPROACH_LEAD MILLISECOND

const struct saved_state *seek_state_before(const struct timeline *timeline, uint64_t time) {
    const struct saved_state *last = NULL;
    const struct saved_state *state;
    for (size_t index = 0; (state = debuggee_saved_state(timeline->debuggee, index)) != NULL; index++) {
        last = state->at.time <= time ? state : last;
    }
    return last;
}

const struct saved_state *seek_state_before_event(const struct timeline *timeline, uint64_t event) {
    const struct saved_state *last = NULL;
    const struct saved_state *state;
    for (size_t index = 0; (state = debuggee_saved_state(timeline->debuggee, index)) != NULL; index++) {
        last = state->at.event < event ? state : last;
    }
    return last;
}

/* How long replay takes from an earlier time to a state, if it is steady between one state and the next. */
static uint64_t distance_to(const struct timeline *timeline, uint64_t time, const struct saved_state *goal) {
    struct saved_state before = {0};
    const struct saved_state *after;
    for (size_t index = 0; (after = debuggee_saved_state(timeline->debuggee, index))->at.time <= time;
         index++) {
        before = *after;
    }
    double part = (double)(time - before.at.time) / (double)(after->at.time - before.at.time);
    uint64_t depth = (uint64_t)((double)before.depth + part * ((double)after->depth - (double)before.depth));
    return goal->depth - min_u64(goal->depth, depth);
}

bool seek_start(struct timeline *timeline, const struct waypoint *point, const struct saved_state *state,
                bool is_goal_ahead, bool echoes) {
    bool stays = is_goal_ahead && travel_now(timeline) >= point->time;
    uint64_t start = stays ? travel_now(timeline) : point->time;
    if (state != NULL && state->at.time > start && distance_to(timeline, start, state) >= state->cost) {
        uint64_t lead = distance_to(timeline, point->time, state);
        if (debuggee_load(timeline->debuggee, state, echoes)) {
            timeline->lead = lead;
            travel_save(timeline);
            return true;
        }
        stays = false;
    }
    return stays || travel_restore(timeline, point);
}

static struct run_result run_to(struct timeline *timeline, uint64_t time) {
    if (travel_now(timeline) >= time) {
        return travel_result(timeline, STOPPED_AT_GOAL);
    }
    return travel_run_through(timeline, (struct run_request){.limit = time});
}

struct run_result seek_time(struct timeline *timeline, uint64_t time) {
    const struct waypoint *point = waypoints_before(&timeline->waypoints, time);
    if (!seek_start(timeline, point, seek_state_before(timeline, time), travel_now(timeline) <= time,
                    false)) {
        return travel_result(timeline, STOPPED_BY_FAILURE);
    }
    for (size_t index = 0; index < COUNT_OF(approaches); index++) {
        if (time > travel_now(timeline) + 2 * approaches[index]) {
            struct run_result result = run_to(timeline, time - approaches[index]);
            if (result.reason != STOPPED_AT_GOAL) {
                return result;
            }
            if (timeline->lead > max_u64(SHORTEST_APPROACH_LEAD, timeline->save_cost)) {
                travel_save(timeline);
            }
        }
    }
    return run_to(timeline, time);
}
