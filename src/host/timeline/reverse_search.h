/* Finds the latest hit before the present, by running forwards over stretches that lie ever further back.
 *
 * A hit costs a round trip to the replay process, thousands of times a lap of a tight loop. So the first
 * spans are short, and a scan that meets many hits gives up and bisects what is left of its span. */
#pragma once

#include "host/timeline/travel.h"

struct reverse_search {
    struct timeline *timeline;
    const struct traps *traps;
    uint64_t floor;        /* no hit before this counts */
    uint64_t signal_limit; /* nor a signal from this time on */
    uint32_t stepping_tid; /* nor this thread's breakpoints */
    uint64_t ceiling;      /* there is none from here to where the search began */

    bool has_hit;
    uint64_t hit_time; /* where to stop for it */
    struct run_result hit;
};

/* A search of all the present program's history, which the caller may narrow. */
struct reverse_search reverse_search_begin(struct timeline *timeline, const struct traps *traps);

/* Goes to the latest hit, or if there is none to `fallback_time`, answering `fallback`. An interrupted search
 * stops where it had got to, so that another takes up from there and misses nothing. */
struct run_result reverse_search_run(struct reverse_search *search, uint64_t fallback_time,
                                     struct run_result fallback);
