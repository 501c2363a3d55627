/* The inside of a timeline: the movements that the others are made of. */
#pragma once

#include "host/timeline/options.h"
#include "host/timeline/waypoints.h"

struct timeline {
    struct debuggee *debuggee;
    struct timeline_options options;
    struct waypoints waypoints;

    uint64_t lead;       /* nanoseconds of replay from the last waypoint to the present */
    uint64_t save_cost;  /* a running average, in nanoseconds, with the page copies that a save causes */
    uint64_t pause_at;   /* by the clock: when the run in progress is due for a checkpoint */
    bool is_interrupted; /* and no movement has yet stopped for that */

    bool has_reported; /* the last movement stopped for a breakpoint or signal at the present moment */
    uint64_t diverted_at;
};

/* How often a run takes checkpoints, as a multiple of the usual interval. */
enum pace { PACE_DENSE = 1, PACE_SPARSE = 4 };

static inline uint64_t travel_now(const struct timeline *timeline) {
    return debuggee_moment(timeline->debuggee).time;
}

/* A result about the thread that runs next. */
struct run_result travel_result(const struct timeline *timeline, enum stop_reason reason);

/* debuggee_run, taking checkpoints on the way and recovering from failure. */
struct run_result travel_run(struct timeline *timeline, struct run_request request, enum pace pace);

/* The same, but not stopping at an exec. */
struct run_result travel_run_through(struct timeline *timeline, struct run_request request);

bool travel_restore(struct timeline *timeline, const struct waypoint *point);

/* Makes the present moment a waypoint, unless it is one. */
bool travel_save(struct timeline *timeline);

/* Every public movement returns through this. */
struct run_result travel_finish(struct timeline *timeline, struct run_result result);

/* For a run's `should_stop`, with the timeline as its context. */
bool travel_poll(void *context, uint64_t event);

/* Whether the user has asked to stop. The caller must then do so. */
bool travel_take_interrupt(struct timeline *timeline);
