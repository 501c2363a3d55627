/* Has the guide study some of a hunt's passing runs, one at a time, in a child process. An aimed run is worth
 * many others, so runs wait for a study that is likely to be quick. Any other goes on beside them. */
#pragma once

#include <signal.h>

#include "host/hunt/guide.h"

/* Begin with the first two set, and zeros. */
struct studies {
    const struct guide *guide; /* NULL if the hunt is not aimed */
    const sigset_t *signal_mask;
    pid_t pid; /* of the present study, or 0 */
    uint64_t count;
    uint64_t next_run; /* the first that may be studied */
    uint64_t start_time;
    uint64_t rest_end; /* none begins sooner */
    uint64_t wait_end; /* no run begins sooner */
    bool is_worth_waiting;
};

/* A run has begun. The first holds up the rest for a moment, in case it is short. */
void studies_note_start(struct studies *studies);

/* How long it is until a run may begin. */
uint64_t studies_delay(const struct studies *studies);

/* Run number `run` has passed, in `duration`. Returns whether a study has taken its directory, to remove. */
bool studies_offer(struct studies *studies, uint64_t run, const char *directory, uint64_t duration);

/* Studies a trace in any case, and leaves it be. No other study may be going on. */
void studies_start(struct studies *studies, const char *trace, uint64_t duration);

/* The study's process has been reaped. Fails as the guide's `adopt` does. */
bool studies_conclude(struct studies *studies, int wait_status);
