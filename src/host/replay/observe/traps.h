/* The places and accesses at which a run can be asked to stop. */
#pragma once

#include "core/base/bytes.h"

/* Hit at each moment whose next step executes the instruction at `address`, or tries to and faults. */
struct breakpoint {
    uint64_t address;
    /* If not empty, a series of agent expressions, each after its length in a uint32_t. The breakpoint is hit
     * if any is true, or cannot be evaluated. */
    const uint8_t *conditions;
    size_t conditions_size;
};

enum watch_kind {
    WATCH_CHANGE, /* hit after a step that changes or unmaps the bytes, be it an instruction or an event */
    WATCH_READ,   /* hit after an instruction that reads any of them */
    WATCH_ACCESS, /* both, and also after a store of what was there, unless it has a mask */
    WATCH_WRITE,  /* the same without the reads */
};

struct watchpoint {
    uint64_t address;
    uint64_t size;
    enum watch_kind kind;
};
