/* What the files that implement debuggee.h share. */
#pragma once

#include "host/replay/advance.h"
#include "host/replay/states/saver.h"

/* The process's own replica is the one that the replay keeps. */
struct debuggee {
    struct replay replay;
    struct echo_options echo;
    uint32_t first_stream; /* the process's events in earlier ones are before the start */
    struct moment moment;
    bool is_diverted;
    /* When a breakpoint was last reported. A signal at that same moment has then yet to be. */
    uint64_t breakpoint_time;
    uint64_t latest_turn; /* the number of an event, of any process */
    struct saver saver;
};

/* debuggee.c. Readies one whose replay is open to run to the process's start. */
bool debuggee_aim(struct debuggee *debuggee, const struct debuggee_options *options);

/* The request's breakpoints and watchpoints, during one run. */
struct lookout {
    const struct run_request *request;
    struct replay_channel *channel;
    VECTOR(struct probe) probes;
    enum watch_mode mode;
    struct byte_buffer values; /* of all the watchpoints, end to end */
};

/* lookout.c */
bool lookout_open(struct lookout *lookout, const struct debuggee *debuggee,
                  const struct run_request *request);
void lookout_close(struct lookout *lookout);

/* Readies the channel, and a stride, for a thread of the debuggee or of some other process. */
void lookout_post(const struct lookout *lookout, bool is_debuggee, struct stride *stride);

bool lookout_has_breakpoint(const struct lookout *lookout, struct replica *replica, const struct task *task);

/* Whether a watchpoint has been hit since the last call. If so it fills in the result. */
bool lookout_check_watches(struct lookout *lookout, const struct replica *replica, struct run_result *result);

/* diversion.c */
struct run_result diversion_run(struct debuggee *debuggee, struct lookout *lookout);
