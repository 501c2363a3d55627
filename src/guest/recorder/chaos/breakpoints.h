/* A timer stops a thread where it spends its time, and so all but never in a window of two instructions that
 * runs once. A breakpoint is as likely there as in the hottest loop. Breakpoints go on a random few of the
 * surveyed instructions near code that the thread has been running, and each is removed when it is hit. They
 * are patches, so whatever sets or removes one adds to the open event. */
#pragma once

#include "guest/recorder/runtime.h"

void breakpoints_start_image(void);
void breakpoints_plant(void);

/* Whether the instruction at `pc` is a breakpoint, or the program's copy of one. */
bool breakpoints_is_at(uint64_t pc);

void breakpoints_remove(uint64_t pc);
void breakpoints_remove_all(void);

bool breakpoints_are_in(uint64_t start, uint64_t end);

/* The code in a range is gone. */
void breakpoints_forget(uint64_t start, uint64_t end);
