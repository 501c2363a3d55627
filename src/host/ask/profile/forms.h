/* Prints a profile for people's tools: as folded stacks, JSON, a callgrind file, or a flame chart for
 * Perfetto. */
#pragma once

#include "host/ask/profile/call_tree.h"

/* In the inquiry's form. */
void profile_forms_print(struct inquiry *inquiry, const struct call_tree *tree);
