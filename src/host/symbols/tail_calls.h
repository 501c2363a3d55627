/* The functions that a call passed through by jumps, and that have therefore left the stack. As in gdb, only
 * those count that lie on every path which the debug information allows. Private to host/symbols. */
#pragma once

#include "host/symbols/frame.h"

#define LONGEST_TAIL_CHAIN 16

struct tail_call {
    bool is_in_callee_module; /* or else in the caller's */
    uint64_t return_offset;   /* just past the jump */
};

struct tail_chain {
    const struct function_scope *callee;
    struct tail_chain *next;
    size_t count;
    struct tail_call calls[]; /* outermost first */
};

/* `caller` is at a return address. Returns NULL if nothing is known. */
const struct tail_chain *tail_calls_between(const struct frame *caller, const struct frame *callee);
