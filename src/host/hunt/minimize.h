/* Reduces a failing run's schedule. It turns the run's log into a script, and then drops steps from that for
 * as long as it still fails the same way: Zeller and Hildebrandt's delta debugging. */
#pragma once

#include "host/hunt/guide.h"

/* An aimed run's plan, and what came of it. */
struct aimed_run {
    struct aim_plan plan;
    struct aim_log log;
};

enum attempt { ATTEMPT_FAILS_ALIKE, ATTEMPT_DIFFERS, ATTEMPT_IS_LAST /* and there can be no more */ };

struct minimizer {
    const struct guide *guide;
    /* Makes a run, and fills in its log. One that fails alike becomes the hunt's failure. */
    enum attempt (*attempt)(void *context, struct aimed_run *run);
    void *context;
    uint64_t runs; /* that it has made */
    bool is_over;
};

/* `best` is the failing run, whose order is AIM_NOT if it was left to chaos. Returns whether it has become a
 * scripted one. */
bool minimize(struct minimizer *minimizer, struct aimed_run *best);
