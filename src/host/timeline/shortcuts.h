/* The states that earlier replays saved to disk. One is loaded when that is quicker than running to it, and
 * then becomes a waypoint like any other. */
#pragma once

#include "host/timeline/travel.h"

/* The last one at or before a time, and the last before an event is complete; or NULL. */
const struct saved_state *shortcuts_before(const struct timeline *timeline, uint64_t time);
const struct saved_state *shortcuts_before_event(const struct timeline *timeline, uint64_t event);

/* Gets to the best place from which to run to a goal. `point` is before the goal, and so is `state` unless it
 * is NULL. With `echoes`, the user is told if output is skipped. */
bool shortcuts_set_out(struct timeline *timeline, const struct waypoint *point,
                       const struct saved_state *state, bool is_goal_ahead, bool echoes);
