/* Finds a trace's races, in as many replays as that takes. The first is the quickest that can be made, and
 * is the only one if it finds none. Another tells their moments, and knows which further stores were atomic.
 */
#pragma once

#include "host/races/findings.h"

/* Begin with only `catalog.inquiry`  set. */
struct race_search {
    struct catalog catalog;
    struct findings findings;
    VECTOR(const struct race *) races; /* one for each pair of places, with its moments */
    bool is_partial;
};

/* Fails the inquiry if it goes wrong. */
void race_search_fully(struct race_search *search);
void race_search_close(struct race_search *search);
