/* A detour is a jump from a site into the runtime. It saves the cost of trapping, and is added once the site
 * has trapped a few times. A site that cannot have one goes on trapping. */
#pragma once

#include "guest/recorder/base/runtime.h"

void detours_count_trap(uint64_t pc);
bool detours_are_wanted(void);
void detours_add(void);

/* The site that a detour stands for, and its address. */
const struct site *detours_site(uint32_t detour, uint64_t *address);

/* Whether a thread at `pc` is on its way into the runtime. */
bool detours_hold(uint64_t pc);

/* Whether a thread at `pc` has taken a detour's jump, and is about to run the instructions that it replaced.
 */
bool detours_begin_lead(uint64_t pc);

/* For a thread that a single step has left in a detour: sets *pc to the same place in the program. Returns
 * the site if the step has only jumped, and so has yet to run that; otherwise NULL. */
const struct site *detours_turn_back(uint64_t *pc);

bool detours_are_in(uint64_t start, uint64_t end);
void detours_restate(void);
void detours_remove_all(void);
void detours_forget(uint64_t start, uint64_t end);
