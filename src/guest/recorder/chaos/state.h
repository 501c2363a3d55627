/* What chaos scheduling keeps for each thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct chaos_state {
    uint32_t tid; /* the thread that this was set up for, since a fork copies it */
    uint64_t random;
    uint64_t slice_end;
    uint64_t last_looks[2]; /* see spinning.h */
    uint32_t repeats;
    uint32_t steps_left;
    bool is_stepping; /* it was last let go with the trap flag set */
    bool is_at_breakpoint;
    bool is_in_syscall;
    bool is_cloning;
};
