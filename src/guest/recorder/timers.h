/* The two timers by which a thread gets back into the runtime. The tick runs on the thread's CPU time, so it
 * never wakes a sleeper, but is only as fine as the kernel's own. The alarm is exact, and is cancelled before
 * a call that may block. */
#pragma once

#include "guest/recorder/threads.h"

#define TICK_INTERVAL (4 * MILLISECOND)

void timers_start(void);
void timers_stop(void);
void timers_set_alarm(uint64_t delay);
void timers_cancel_alarm(void);

/* Sends another thread what it takes for a tick. */
void timers_nudge(struct thread *thread);

bool timers_sent(const siginfo_t *info);
