/* When an attached recording ends, however it does, the runtime puts each process back as it found it. Its
 * own memory is left for the supervisor to unmap. */
#pragma once

#include "guest/recorder/threads.h"

static inline bool departure_is_due(void) {
    return runtime_has_option(OPTION_ATTACHED) && ARENA->closed;
}

/* For the real handler, at a tick. If it is time to depart, this ends the thread's syscall. */
void departure_notice(struct thread *thread);

/* On the way out of the runtime. It returns only if the thread has something to do first. */
void departure_attempt(void);
