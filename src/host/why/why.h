/* `reprise why`: finds the failure, has it explained, and shows the explanation. */
#pragma once

#include "host/ask/engine/verb.h"

extern const struct verb why_verb;
