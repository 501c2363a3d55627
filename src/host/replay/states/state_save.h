/* Writes a state of a replay to disk. Memory goes page by page, leaving out what mapping it again would bring
 * back. In the body, each replica's memory is a count of the item's pages. Shared memory is a count of
 * objects, and for each its id and a count of pages, whose addresses are offsets. */
#pragma once

#include "host/replay/states/cache.h"
#include "host/replay/states/state.h"

/* Adds the present moment to the cache, as `depth` nanoseconds of replay from the start. */
bool state_save(struct replay_state *state, struct state_cache *cache, uint64_t depth);
