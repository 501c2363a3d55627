/* Rejects, without a round trip, the visits to a probe that are of no interest. */
#pragma once

#include "core/channel/cache.h"

/* Whether the controller needs to see an exit. */
bool filter_search(const struct exit_note *note);
bool filter_breakpoint(const struct exit_note *note);
bool filter_watch(const struct exit_note *note);
