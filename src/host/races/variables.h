/* From an address back to what the program calls it. */
#pragma once

#include "host/ask/engine/visit.h"

enum storage_class { STORAGE_OTHER, STORAGE_GLOBAL, STORAGE_STACK, STORAGE_HEAP, STORAGE_SHARED };

struct variable {
    enum storage_class storage;
    char *name;         /* such as `table[3].hits` or `conn->peer`, and the caller's to free; or NULL */
    const char *symbol; /* of a global */
};

/* At the visit's moment, which is that of an access to it from that stack. `block` is the start of the heap
 * block that holds it, or 0. */
struct variable variable_at(const struct visit *visit, const struct frames *stack, uint64_t address,
                            uint64_t block);
