/* Goes to a known moment by the quickest way: from the present, from a checkpoint, or from a state that an
 * earlier replay saved to disk. A state that is loaded becomes a waypoint like any other. */
#pragma once

#include "host/timeline/travel.h"

/* The last saved state at or before a time, and the last before an event is complete; or NULL. */
const struct saved_state *seek_state_before(const struct timeline *timeline, uint64_t time);
const struct saved_state *seek_state_before_event(const struct timeline *timeline, uint64_t event);

/* Gets to the best place from which to run to a goal. `point` is before the goal, and so is `state` unless it
 * is NULL. With `echoes`, the user is told if output is skipped. */
bool seek_start(struct timeline *timeline, const struct waypoint *point, const struct saved_state *state,
                bool is_goal_ahead, bool echoes);

struct run_result seek_time(struct timeline *timeline, uint64_t time);
