/* Answers that took long are kept beside the trace's saved states, and go when those do. */
#pragma once

#include "host/ask/engine/verb.h"

/* Answers, and finishes the inquiry: from the cache if this build has been asked the same of this trace
 * before. */
void answer_cache_ask(struct inquiry *inquiry, const struct verb *verb);
