/* When an attached recording ends, however it does, the runtime puts each process back as it found it. Its
 * own memory is left for the supervisor to unmap. */
#pragma once

#include "guest/recorder/runtime.h"

static inline bool departure_is_due(void) {
    return runtime_has_option(OPTION_ATTACHED) && ARENA->closed;
}

/* On the way out of the runtime. It returns only if the thread has something to do first. */
void departure_attempt(void);
