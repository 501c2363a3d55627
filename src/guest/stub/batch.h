/* Applies the events that only set registers and write memory, which are nearly all of them. The controller
 * has checked each, and deals with any that does not go as expected here. */
#pragma once

#include "core/channel/cache.h"

/* Applies the next event if the thread has reached it. Returns how many steps that made. */
uint64_t batch_apply(const struct exit_note *note, uint64_t steps_before, uint64_t steps_allowed);
