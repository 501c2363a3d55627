/* What chaos scheduling keeps for each thread. */
#pragma once

#include "guest/recorder/base/thread.h"

struct chaos_state {
    uint32_t tid; /* the thread that this was set up for, since a fork copies it */
    uint64_t random;
    uint64_t slice_end;
    uint64_t last_looks[2]; /* see spinning.h */
    uint32_t repeats;
    uint32_t steps_left;
    uint32_t yields; /* since it was last at an aim */
    bool is_at_breakpoint;
    bool is_in_syscall;
    bool is_cloning;
};

THREAD_PART(struct chaos_state, chaos_of);
