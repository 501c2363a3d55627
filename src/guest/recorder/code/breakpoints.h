/* Breakpoints for chaos scheduling. They go only on a stretch's switch points. They are
 * patches, so whatever sets or removes one adds to the open event. */
#pragma once

#include "guest/recorder/memory/mappings.h"

/* The mapping at an address, if it is code that can have breakpoints; or NULL. */
const struct mapping *breakpoints_code_at(uint64_t address);

/* Puts one on each switch point of the stretch around `origin`, at those odds. */
void breakpoints_add_around(uint64_t origin, uint64_t odds, uint64_t *random);

/* Puts one on a switch point, if it can. */
void breakpoints_add(uint64_t address);

/* Takes one away for the length of a step, unknown to the trace. Returns false if there is none. */
bool breakpoints_lift(uint64_t pc);
void breakpoints_put_back(uint64_t pc);

/* Whether the instruction at `pc` is a breakpoint, or the program's copy of one. */
bool breakpoints_is_at(uint64_t pc);

void breakpoints_remove(uint64_t pc);
void breakpoints_remove_all(void);

bool breakpoints_are_in(uint64_t start, uint64_t end);

/* The code in a range is gone. */
void breakpoints_forget(uint64_t start, uint64_t end);
