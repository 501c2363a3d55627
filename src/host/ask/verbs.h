/* The questions that `reprise ask` answers. */
#pragma once

#include "host/ask/engine/verb.h"

/* Ends with NULL. */
extern const struct verb *const ask_verbs[];
