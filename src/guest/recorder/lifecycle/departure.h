/* When an attached recording ends, however it does, the runtime puts each process back as it found it. Its
 * own memory is left for the supervisor to unmap. */
#pragma once

#include "core/channel/adoption.h"
#include "guest/recorder/base/thread.h"

struct thread_departure {
    struct rseq_registration rseq; /* withdrawn until then */
    bool has_gathered;
};

THREAD_PART(struct thread_departure, departure_of);

/* On the way out of the runtime. It returns only if the thread has something to do first. */
void departure_attempt(void);
