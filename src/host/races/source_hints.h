/* What the text of a statement says about atomic operations in it. On x86 nothing else tells
 * `__atomic_load_n(&x, __ATOMIC_ACQUIRE)` from `x`, or one memory order from another. */
#pragma once

#include "host/symbols/tables.h"

enum hint {
    HINT_HAS_SOURCE = 1 << 0,
    HINT_LOADS = 1 << 1,
    HINT_STORES = 1 << 2,
    HINT_CALLS = 1 << 3, /* something that may be a macro, whose definition has not been seen */
    HINT_RELAXED = 1 << 4,
    HINT_ACQUIRES = 1 << 5,
    HINT_RELEASES = 1 << 6,
    HINT_FILE_HAS_FENCE = 1 << 7, /* which makes weaker orders stronger, and leaves no instruction */
};

/* Begin with only the first set. */
struct source_hints {
    uint64_t recorded_at; /* in nanoseconds since 1970; a file that has changed since then has other lines */
    struct pool pool;
    struct table files;
    struct table macros;
};

/* An operation that names no order counts as both acquiring and releasing. Returns 0 without the source. */
unsigned source_hints_at(struct source_hints *hints, const char *path, uint32_t line);
void source_hints_free(struct source_hints *hints);
