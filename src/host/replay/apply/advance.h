/* Runs a thread towards its next event. */
#pragma once

#include "host/replay/apply/replay.h"

/* How far to go, and what to look out for. The breakpoints and watchpoints themselves are in the channel. */
struct advance {
    uint64_t step_limit;
    uint64_t horizon; /* no event with this number, or a later one, is passed */
    const struct probe *breakpoints;
    size_t breakpoint_count;
    enum watch_mode mode;

    /* Results. */
    uint64_t steps;
    uint64_t passed_event; /* the number of the last event that was applied on the way, or 0 */
    uint64_t passed_time;
    uint64_t passed_steps; /* up to just after it */
};

#define ADVANCE_UNLIMITED ((struct advance){.step_limit = UINT64_MAX, .horizon = UINT64_MAX})

enum advance_result {
    ADVANCE_ARRIVED, /* at the turn's event, having passed none */
    ADVANCE_PAUSED,  /* anywhere; the next turn says how to go on */
    ADVANCE_AT_BREAKPOINT,
    ADVANCE_PAST_WATCH,
    ADVANCE_FAILED,
};

enum advance_result advance_thread(const struct turn *turn, struct advance *advance);
