/* The search for the moment at which a thread is in the state that an event describes. */
#pragma once

#include "host/replay/apply/page_digests.h"
#include "host/replay/apply/replay.h"

struct search {
    struct replay *replay;
    struct replica *replica;
    const struct event_record *event;
    struct suspects suspects;
    unsigned next_line;
};

/* Sets the channel's filter. For a fault, only the registers are compared. */
bool search_begin(struct search *search, const struct turn *turn);
void search_end(struct replay_channel *channel);

/* A run_plan's `matches`. */
enum verdict search_matches(void *context);

/* Notes that the thread has gone past without a match, and returns false. */
bool search_failed(const struct search *search, uint64_t pc);

/* A fingerprint is searched for once, and afterwards reached by counting. */
void search_remember(struct replay *replay, uint64_t event, uint64_t ticks);
bool search_recall(const struct replay *replay, uint64_t event, uint64_t *ticks);

/* After each run of a search, as the next starts afresh. */
void search_note_near_miss(const struct search *search);
