/* Makes a state of a replay again from disk. Memory is built by the same steps as a trace's effects, and with
 * the same checks. */
#pragma once

#include "host/replay/states/cache.h"
#include "host/replay/states/state.h"

/* `id` is that of an item that state_save added. A failure leaves the state as it was, but with its shared
 * memory empty. */
bool state_load(struct replay_state *state, const struct state_cache *cache, uint64_t id);
