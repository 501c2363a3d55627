/* A state of a replay that is kept in memory, and can be restored any number of times. It carries private
 * memory in a sleeping copy-on-write fork of each replay process, and shared memory in a copy. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct checkpoint;
struct replay_state;

/* Returns NULL on failure. It must be dropped before its replay is closed. */
struct checkpoint *checkpoint_take(struct replay_state *state);
void checkpoint_drop(struct checkpoint *checkpoint);

bool checkpoint_restore(const struct checkpoint *checkpoint, struct replay_state *state);

/* Its proportional share of the memory that it holds. */
uint64_t checkpoint_cost(const struct checkpoint *checkpoint);
