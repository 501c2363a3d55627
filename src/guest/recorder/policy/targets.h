/* Keeps a breakpoint at each of the plan's aims, and takes a thread past one while it stays there for the
 * rest. */
#pragma once

#include "guest/recorder/base/thread.h"

/* Whether some aim is ready to be set. `thread_count` is how many the program has made. */
bool targets_are_due(uint32_t thread_count, uint64_t now);

/* Sets those, in the open event. */
void targets_plant(uint32_t thread_count, uint64_t now);

/* The program may have mapped more code. */
void targets_look_again(void);

/* Counts the caller's visit to the breakpoint at which it stands, and does the load of an instruction that is
 * to be split. Returns the aim's index; or NO_AIM if the breakpoint had better be removed. */
uint16_t targets_arrive(void);

/* Runs the aim's instruction if the caller is still at it, and then does not return. */
void targets_pass(void);

/* Must come first whenever the runtime is entered after that, whether or not the instruction has run. */
void targets_settle(void);
