/* Which of a process's blocks can be reached from outside its heap. Any aligned word that points into a block
 * counts as a pointer, so one that is called unreachable is, unless its address is kept in disguise. */
#pragma once

#include "host/ask/engine/stacks.h"

struct heap_block {
    uint64_t address;
    uint64_t size;
    const struct stored_stack *stack;
    struct moment_name moment;
    bool is_in_use;
    bool is_reached;
};

struct address_range {
    uint64_t start;
    uint64_t end;
};

struct heap_census {
    VECTOR(struct heap_block *) blocks;
    VECTOR(struct address_range) ignored; /* the allocator's own memory, and the dead parts of stacks */
    VECTOR(uint64_t) roots;               /* besides those in memory */
    uint32_t allocator_file; /* whose data points at the headers that overlap the ends of blocks; or 0 */
};

/* Sets `is_reached`, for a replica that stands still. It reorders the arrays. */
void reachability_mark(struct heap_census *census, const struct replica *replica);
