/* What a pointer was made to point into. That is found by following it back, through copies and sums, to an
 * allocation or to the taking of an address. So it does not depend on where the pointer has strayed to. */
#pragma once

#include "host/why/past/heap_calls.h"

enum referent_kind { REFERS_TO_UNKNOWN, REFERS_TO_HEAP, REFERS_TO_STACK, REFERS_TO_GLOBAL };

struct referent {
    enum referent_kind kind;
    const struct heap_call *block;
    uint64_t address; /* that was taken, on the stack or of a global; 0 if it is not known */
    instant made;
    bool is_doubtful; /* something was added to it that could not be followed */
};

/* The pointer in a register, just before an instant. */
struct referent pointer_in_register(struct past *past, instant at, uint8_t holder);

/* The one through which an instant wrote, or else read. */
struct referent pointer_of_access(struct past *past, instant at, bool is_write);

/* The allocation whose result an instant in the allocator left in a spot, or NULL. */
const struct heap_call *pointer_allocated_at(struct past *past, instant at, struct spot spot);
