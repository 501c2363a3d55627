/* Makes what xsave and its kin store the same as while recording. Where the recorder stood in for the
 * instruction, the x87 pointers are zeros. Elsewhere, as in generated code, they are the program's own. */
#pragma once

#include "core/base/xstate.h"
#include "core/channel/cache.h"

/* For the exit that follows such an instruction. */
void state_stores_normalise(const struct exit_note *note);

/* Saves the thread's registers, with no pointer into the cache. */
void state_stores_save(struct xstate *state);
