/* When a replay is due to be saved to disk. All times are in nanoseconds of replay that no saved state
 * covers.
 *
 * A state is saved only after a stretch many times as long as saving it is expected to take. One more is
 * allowed at the end, against the whole run. */
#pragma once

#include "core/base/sys.h"

#define PACE_RUN_PER_SAVE 40
#define PACE_SHORTEST_REPLAY (2 * SECOND)

/* Begin with zeros, but for the depth. */
struct pace {
    uint64_t depth;     /* from the start of the trace to the furthest moment that has been reached */
    uint64_t run;       /* the part of that which this replay has run */
    uint64_t lead;      /* the part of that since the last state */
    uint64_t next_look; /* the lead that the last forecast called for */
    uint64_t last_cost; /* of the last state */
    uint64_t last_pages;
};

void pace_add(struct pace *pace, uint64_t duration);

/* Whether a state may be due, so that it is worth finding the replay's size. */
bool pace_should_look(const struct pace *pace, bool is_end);

/* Whether one of so many pages is. */
bool pace_allows(struct pace *pace, uint64_t pages, bool is_end);

void pace_note_saved(struct pace *pace, uint64_t pages, uint64_t cost);
