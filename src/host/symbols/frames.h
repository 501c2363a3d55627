/* A thread's stack. The memory may be corrupt, and the stack then ends where it stops making sense. */
#pragma once

#include "core/base/registers.h"
#include "core/base/xstate.h"
#include "host/base/heap.h"
#include "host/symbols/places.h"
#include "host/symbols/program.h"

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
};

/* Innermost first. */
struct frames {
    struct frame *items;
    size_t count;
    size_t capacity;
    bool is_cut; /* there were more than were asked for */
};

/* Replaces the contents of `frames`. It goes through signal handlers, code without unwind tables if that
 * keeps a frame pointer, and a call to an address that holds no code. As in gdb, it ends at `main`. */
void frames_unwind(struct modules *modules, const struct program *program, const struct registers *registers,
                   const struct xstate *xstate, size_t most, struct frames *frames);

/* The same from code addresses alone: a pc, and then return addresses. No registers are known. */
void frames_from_addresses(struct modules *modules, const struct address_map *mappings,
                           const uint64_t *addresses, size_t count, struct frames *frames);

/* How to get from an instruction to its caller, where that is as simple as it nearly always is. */
struct frame_rule {
    bool is_outermost;
    uint8_t base;       /* RSP or RBP */
    int32_t cfa_offset; /* from the base. The return address is just below the cfa. */
    int32_t rbp_offset; /* from the cfa, of the caller's rbp; 0 if rbp still holds it */
};

/* Returns false if it is not that simple, or not known. */
bool frames_rule_at(struct module *module, uint64_t offset, struct frame_rule *rule);
