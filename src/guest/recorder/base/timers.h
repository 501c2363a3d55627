/* The two timers by which a thread gets back into the runtime. The tick runs on the thread's CPU time, so it
 * never wakes a sleeper, but is only as fine as the kernel's own. The alarm is exact, and is cancelled before
 * a call that may block. */
#pragma once

#include <signal.h>

#include "guest/recorder/base/thread.h"

#define TICK_INTERVAL (4 * MILLISECOND)
#define PRCTL_CHOOSE_TIMER_IDS 77 /* PR_TIMER_CREATE_RESTORE_IDS */

struct thread_timers {
    int32_t tick_timer;
    int32_t alarm_timer;
    bool is_alarm_set;
    bool alarm_interrupts; /* the alarm ends the syscall in progress */
};

THREAD_PART(struct thread_timers, timers_of);

void timers_start(void);
void timers_stop(void);
void timers_set_alarm(uint64_t delay);
void timers_cancel_alarm(void);

/* Whether timer_create takes the id that it is given, as it can from Linux 6.15. The runtime then keeps its
 * timers out of the program's way. A process that is attached to is spared this, as it would outlast the
 * runtime. */
bool timers_choose_ids(void);

/* Whether this is the id of one of the runtime's timers. */
bool timers_include(int32_t id);

/* Sends another thread what it takes for a tick. */
void timers_nudge(struct thread *thread);

bool timers_sent(const siginfo_t *info);

/* For a signal that they have sent to the caller. */
void timers_count_work(const siginfo_t *info);
