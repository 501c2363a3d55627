/* What a debuggee is made of, and how it is pointed at its process. The autopilot makes one too. */
#pragma once

#include "host/replay/requests.h"
#include "host/replay/states/saver.h"
#include "host/replay/states/state.h"

/* What belongs to a moment is in `state`. */
struct debuggee {
    struct replay_state state;
    struct saver saver;
    struct echo_options echo;
    bool has_told; /* the user, that output has been skipped */
    bool is_diverted;
    /* When a breakpoint was last reported. A signal at that same moment has then yet to be. */
    uint64_t breakpoint_time;
    uint64_t latest_turn; /* the number of an event, of any process */
};

/* Readies one whose replay is open to run to the process's start. */
bool debuggee_setup(struct debuggee *debuggee, const struct debuggee_options *options);
