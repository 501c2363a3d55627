/* Makes the plans of a hunt's runs from its lesson. Most hold threads at one spot until the others have gone
 * past its partners, after Sen, "Race Directed Random Testing of Concurrent Programs" (PLDI 2008). The spots
 * take turns, the likeliest first. Other plans mix the threads up at every spot, and some runs get none. */
#pragma once

#include "host/aim/lesson.h"

/* All zeros is a start. */
struct planner {
    uint64_t turn;
    uint64_t interpreted_turn;
    uint32_t tries[MAX_SPOTS];
};

/* Returns false if the run is to be left to chaos. */
bool planner_next(struct planner *planner, const struct lesson *lesson, uint64_t seed, struct aim_plan *plan);
