/* Plain scheduling. It decides, on each way out of the runtime, whether the thread takes a signal or lets
 * another run. Either needs an event. One that comes by itself is free; a fingerprint is not, so it is put
 * off and paced. */
#pragma once

#include "guest/recorder/base/thread.h"

struct thread_schedule {
    uint64_t grace_end; /* 0 unless something waits for an event */
    uint64_t next_offer;
    uint32_t looks_left; /* for completions that it may be spinning for */
    uint64_t last_milestone;
};

THREAD_PART(struct thread_schedule, schedule_of);

/* Returns false if there was nothing to attend to. */
bool scheduler_attend(void);
void scheduler_resume(void);

/* Opens an event that names the thread's place by its state. `now` is the monotonic clock. */
void scheduler_begin_fingerprint(struct thread *thread, uint64_t now);
