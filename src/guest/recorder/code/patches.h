/* Traps, detours and breakpoints, taken together. Only traps are needed; the other two are optional. */
#pragma once

#include "core/base/bytes.h"

/* Records every patch that is in place. */
void patches_restate(void);

/* For when they, or the jump pages, are in the program's way. */
bool patches_are_optional_in(uint64_t start, uint64_t end);
void patches_remove_optional(void);

void patches_remove_all(void);

/* The code in a range is gone, patches and all. */
void patches_forget(uint64_t start, uint64_t end);
