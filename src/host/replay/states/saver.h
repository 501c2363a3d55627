/* Saves states of a debuggee to disk as it gets further than any replay has, and knows those that it can
 * load.
 *
 * A state is saved only where other processes have run as far as they can, so a moment that is loaded is the
 * same as one that is run to. */
#pragma once

#include "host/replay/debuggee.h"
#include "host/replay/pace.h"
#include "host/trace/event_merge.h"

struct saver {
    struct shelf *shelf; /* NULL if there is none, and then nothing here does anything */
    uint64_t every;
    bool has_failed;
    bool has_told; /* the user, that output is missing */
    bool owes_selection;
    VECTOR(struct saved_state) states; /* by time */

    struct pace pace;
    uint64_t furthest; /* a time */
    uint64_t tallied_at;
};

/* For a debuggee whose process and first stream are set. Unless it replays others, this also selects its
 * streams, and only that can fail. */
bool saver_open(struct debuggee *debuggee, const struct debuggee_options *options);
void saver_close(struct saver *saver);

/* These bracket a run along the trace. */
void saver_resume(struct saver *saver);
void saver_pause(struct debuggee *debuggee);

/* Saves the present moment if that is due. */
void saver_offer(struct debuggee *debuggee, bool is_end);

/* How far a run may go before it must make the next offer. */
uint64_t saver_steps_left(const struct debuggee *debuggee);

/* Has a new merge begin at some saved state before an event, and returns whether it does. It may then miss
 * the events of some processes. */
bool saver_skip_events(struct event_merge *merge, const struct saving_options *saving, uint64_t event);
