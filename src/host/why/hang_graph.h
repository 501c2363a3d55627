/* Who waits for whom, and which of them can never go on. */
#pragma once

#include "host/why/hang_waits.h"

#define LONGEST_CHAIN 32

/* Each waits for something that the next holds. */
struct chain {
    struct link {
        struct waiter *waiter;
        const struct hold *hold; /* NULL for the last, unless that closes a cycle or has been abandoned */
    } links[LONGEST_CHAIN];
    size_t count;
};

/* Completes the holds, and sets `is_stuck`. It may move the visit. */
void graph_complete(struct hang *hang);

/* Each returns an empty chain if there is none such. */
struct chain graph_find_cycle(const struct hang *hang);

/* A wait for what a thread held as it ended, or as the waiter's process was forked. */
struct chain graph_find_abandoned(const struct hang *hang);

/* A wait for a lock whose holder waits for ever in some other way. */
struct chain graph_find_blocked_holder(const struct hang *hang);

bool hold_is_from_fork(const struct waiter *waiter, const struct hold *hold);
