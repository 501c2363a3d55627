/* One frame of a stack; frames.h finds them. */
#pragma once

#include "core/base/registers.h"
#include "core/base/xstate.h"
#include "host/symbols/places.h"

/* A function's activation. Those that were inlined share the registers of the one that they are in. */
struct frame {
    struct placed_module code;
    const struct place *place;
    uint64_t address; /* the pc; in a caller, where the call returns to */
    uint64_t offset;  /* in the module, of the instruction that it is at; in a caller, within the call */
    uint64_t cfa;     /* the stack pointer before it was called, or 0 if that is unknown */
    struct registers registers;
    uint32_t known;              /* REGISTER_BITs */
    const struct xstate *xstate; /* only for the innermost, and those inlined with it; may be NULL */
    bool is_tail_caller;         /* it has left the stack, and debug information shows that it was there */
    bool is_signal;              /* the kernel made it, to call a handler; its caller was interrupted */
    const struct frame *caller;  /* the next in its stack, or NULL */
    uint64_t activation;         /* if an interpreter runs it: its own record of it; see host/languages */
};

/* How to get from an instruction to its caller, where that is as simple as it nearly always is. */
struct frame_rule {
    bool is_outermost;
    uint8_t base;       /* RSP or RBP */
    int32_t cfa_offset; /* from the base. The return address is just below the cfa. */
    int32_t rbp_offset; /* from the cfa, of the caller's rbp; 0 if rbp still holds it */
};
