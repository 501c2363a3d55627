/* A thread's stack. The memory may be corrupt, and the stack then ends where it stops making sense. */
#pragma once

#include "host/base/heap.h"
#include "host/symbols/frame.h"
#include "host/symbols/program.h"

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

/* Returns false if it is not that simple, or not known. */
bool frames_rule_at(struct module *module, uint64_t offset, struct frame_rule *rule);
