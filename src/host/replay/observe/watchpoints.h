/* The watchpoints of one run. Translated code looks each access up in a table, and stops after one that may
 * have touched something watched. Whether that changed anything is found by comparing with a copy, which also
 * catches what events and other processes write. */
#pragma once

#include "host/replay/engine/replica.h"
#include "host/replay/observe/traps.h"

/* Begin with the first two members set, and zeros. */
struct watchpoints {
    const struct watchpoint *items;
    size_t count;
    enum watch_mode mode;      /* in which the code must be translated */
    struct byte_buffer values; /* of them all, end to end */
    struct byte_buffer mapped; /* a flag for each page of each of them */
};

/* Puts them in the channel, and copies their values from `replica`, which may be NULL if there are none. The
 * caller frees them, even after a failure. */
bool watchpoints_place(struct watchpoints *watchpoints, struct replay_channel *channel,
                       const struct replica *replica);
void watchpoints_free(struct watchpoints *watchpoints);

/* Whether one has been hit since the last call. If so it gives an address within that one, and its kind. */
bool watchpoints_are_hit(struct watchpoints *watchpoints, const struct replica *replica, uint64_t *address,
                         enum watch_kind *kind);

/* Only tells the channel of them. There are at most MAX_WATCHPOINTS. */
void watchpoints_announce(struct replay_channel *channel, const struct watchpoint *items, size_t count);
