/* Copies to or from memory that may fault. A guest's fault handler, finding the pc within the copy, sends it
 * to guarded_failure. */
#pragma once

#include "core/base/bytes.h"

#pragma GCC visibility push(hidden)

/* Returns false after a fault, when any part may have been copied. */
bool guarded_copy(void *to, const void *from, size_t size);

/* guarded_failure returns false from any function that has not touched the stack. */
extern const char guarded_copy_end[], guarded_failure[];

#pragma GCC visibility pop

static inline bool guarded_copy_holds(uint64_t pc) {
    return pc >= (uint64_t)guarded_copy && pc < as_address(guarded_copy_end);
}
