/* Saves states of a replay to disk as it gets further than any replay has, and knows those that it can
 * load.
 *
 * A state is saved only where other processes have run as far as they can, so a moment that is loaded is the
 * same as one that is run to. */
#pragma once

#include "host/replay/states/moment.h"
#include "host/replay/states/pace.h"
#include "host/trace/event_merge.h"

struct replay_state;

struct saver {
    struct replay_state *state;
    struct state_cache *cache; /* NULL if there is none, and then nothing here does anything */
    uint64_t every;
    bool has_failed;
    bool has_new_selection;            /* which is to be kept once there is a state */
    VECTOR(struct saved_state) states; /* by time */

    struct pace pace;
    uint64_t furthest; /* a time */
    uint64_t tallied_at;
};

/* For a state whose process and first stream are set. */
void saver_open(struct saver *saver, struct replay_state *state, const struct saving_options *options);
void saver_close(struct saver *saver);

/* The replay's `is_wanted`, if an earlier one kept it; or NULL. */
bool *saver_recall_selection(const struct saver *saver);

/* Lists the states that suit the streams that the replay wants. With `is_new_selection`, it keeps those for
 * the next replay. */
void saver_start(struct saver *saver, bool is_new_selection);

/* Loads one of `states`. If that fails the state is forgotten, and the replay's shared memory is empty. */
bool saver_load(struct saver *saver, uint64_t id);

/* These bracket a run along the trace. */
void saver_resume(struct saver *saver);
void saver_pause(struct saver *saver);

/* Saves the present moment if that is due. */
void saver_offer(struct saver *saver, bool is_end);

/* How far a run may go before it must make the next offer. */
uint64_t saver_steps_left(const struct saver *saver);

/* Has a new merge begin at some saved state before an event, and returns whether it does. It may then miss
 * the events of some processes. */
bool saver_skip_events(struct event_merge *merge, const struct saving_options *saving, uint64_t event);
