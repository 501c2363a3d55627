/* The conditional branches by which a thread came to an instant. */
#pragma once

#include "host/why/past/activations.h"

/* The last before `at` in the same activation, passing over at most so many calls; or NEVER. */
instant decision_before(struct past *past, instant at, unsigned most_calls);

/* Whether the function that holds an instruction has no way to return, as is so of `abort` and its like. */
bool function_never_returns(struct code_place place);

/* The name of that function's symbol, or "". */
const char *function_symbol(struct code_place place);
