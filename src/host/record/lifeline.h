/* Lets the recorded processes see at once that the supervisor has died, however it did. A pid would not do: a
 * zombie's still answers, and in another pid namespace it means nothing. */
#pragma once

#include "core/channel/arena.h"

/* Has the kernel set FUTEX_OWNER_DIED in the arena's `supervisor` when this thread, the main one, ends. */
void lifeline_hold(struct arena *arena);
