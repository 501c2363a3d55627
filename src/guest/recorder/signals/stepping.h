/* Runs the program one instruction at a time, by the trap flag, for slices too short for a timer. The flag is
 * set only on the way out of the runtime, and is among the thread's saved registers only if the program set
 * it. */
#pragma once

#include "guest/recorder/signals/signals.h"

/* Whether the next instruction can run without the program's seeing the flag, or losing a trap of its own. */
bool stepping_is_possible(void);

_Noreturn void stepping_take_step(void);
