/* The writes of a slot that come straight after another thread's. Only those can have lost an update. */
#pragma once

#include "host/ask/engine/visit.h"

struct switches {
    struct thread_switch {
        struct moment_name moment; /* just before the write */
        uint32_t tid;
        bool is_odd; /* it changed a number by another amount than the write before did */
    } * items;
    size_t count;
    size_t capacity;
};

/* Those up to a moment of the visit's process, the odd ones first. The visit has an interpreter. This
 * replays, and so ends its session. */
struct switches switches_find(struct visit *visit, uint64_t slot, struct moment_name end);
