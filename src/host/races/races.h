/* `reprise races`: the pairs of accesses that nothing orders. */
#pragma once

#include "host/ask/engine/verb.h"

extern const struct verb races_verb;
