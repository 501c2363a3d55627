/* Finds roughly where a trap was last hit before some snapshot. Forked workers replay the stretches between
 * earlier snapshots, the latest first and one on each core. The session itself does not move. */
#pragma once

#include "host/session/state.h"

enum lookback_outcome {
    LOOKBACK_NOTHING, /* back to the start of the program */
    LOOKBACK_NEAR,    /* there may be a hit shortly before the ceiling */
    LOOKBACK_INTERRUPTED,
};

struct lookback {
    enum lookback_outcome outcome;
    struct moment_name ceiling; /* nothing is hit from here on */
    struct moment_name cleared; /* the same, and at a snapshot */
    bool has_run_since;         /* some instruction lies between that and where the search began */
};

struct lookback lookback_run(struct session *session, const struct traps *traps,
                             const struct own_snapshot *top);
