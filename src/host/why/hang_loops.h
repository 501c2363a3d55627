/* Tells whether a thread is going round a loop that only waits.
 *
 * A replay has a loop's first turn and no more, as all its turns have one fingerprint. So the thread is run
 * on alone, in a throwaway copy. */
#pragma once

#include "host/ask/engine/visit.h"

struct loop {
    bool is_found;
    bool is_exact;    /* every turn is the same; otherwise something counts them */
    uint64_t address; /* of what it keeps reading, or 0 */
    uint8_t size;
};

/* For the visit's thread. The session is left where it was. */
struct loop loop_find(struct visit *visit);
