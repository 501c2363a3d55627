/* What the scheduler lends to chaos scheduling. */
#pragma once

#include "guest/recorder/threads.h"

/* Opens an event that names the thread's place by its state. `now` is the monotonic clock. */
void scheduler_begin_fingerprint(struct thread *thread, uint64_t now);

/* After taking the token back other than in a syscall: records what others have changed meanwhile. */
void scheduler_catch_up(void);
