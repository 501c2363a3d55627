/* The checkpoints of a timeline, in order of time, and the choice of which to keep. They are dense near the
 * present and sparse far from it, so that a movement costs in proportion to its length. Distance is the time
 * that replay takes, since one step can cost a million times another. The first is never dropped. */
#pragma once

#include "host/replay/debuggee.h"

struct waypoint {
    struct checkpoint *checkpoint;
    uint64_t time;
    uint64_t event;
    uint64_t image_start;
    uint64_t lead; /* nanoseconds of replay from the one before */
    unsigned pins;
    VECTOR(struct thread_ticks) threads;
};

struct waypoints {
    struct debuggee *debuggee;
    uint64_t budget;
    uint64_t estimate; /* of their memory: the last measurement, plus all that has been written since */
    VECTOR(struct waypoint) points;
};

/* The last one at or before `time`. It lasts until the next is added. */
struct waypoint *waypoints_before(const struct waypoints *waypoints, uint64_t time);

/* Saves the present moment, which has none yet and is `lead` from the one before, and drops those that are no
 * longer worth their memory. Sets *written to the bytes that replay has dirtied since the last was shared. */
bool waypoints_add(struct waypoints *waypoints, uint64_t lead, uint64_t *written);

/* The bytes that they hold, apart from what the present moment needs anyway. */
uint64_t waypoints_measure(struct waypoints *waypoints);

void waypoints_clear(struct waypoints *waypoints);
