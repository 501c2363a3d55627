/* Follows a program's heap, by the entry points of its allocator. They are known by their symbols, in any
 * module, so a static program or another allocator with the usual names will do. A call that one of them
 * makes to another is its own business. */
#pragma once

#include "host/ask/engine/call_tracker.h"
#include "host/ask/engine/stacks.h"

/* When, by whom and from where the allocator was called. */
struct allocator_call {
    struct moment_name moment; /* at its first instruction */
    uint64_t next_event;
    uint32_t tid;
    bool
        is_from_own_module; /* as when glibc frees a thread's cache of blocks, which have been freed before */
    const char *function;
    const struct stored_stack *stack; /* from its caller on; NULL unless stacks are wanted */
};

/* Any may be NULL. A `realloc` is a release and then an allocation, even where the block stays in place. */
struct allocation_calls {
    struct stack_store *stacks; /* to keep the calls' stacks in */
    /* As the allocator returns. */
    void (*allocate)(struct walk *walk, uint64_t address, uint64_t size, const struct allocator_call *call);
    /* As it is entered, for it may never return; the address need not be a block's. A `realloc` that fails
     * then gives the block back, by `restore`. */
    void (*release)(struct walk *walk, uint64_t address, const struct allocator_call *call);
    void (*restore)(struct walk *walk, uint64_t address);
};

/* For `meet_code`, beside call_tracker_meet_code. `calls` must outlast the walk, and be the same each time.
 * The walk's `hit` is points_hit, its `end_thread` calls call_tracker_end_thread, and its `finish`
 * allocations_close and then call_tracker_close. Returns whether the group has an allocator. */
bool allocations_meet_code(struct walk *walk, struct code_group *group, const struct allocation_calls *calls);
void allocations_close(struct walk *walk);

/* Whether the present thread is within the allocator. */
bool allocations_are_under_way(struct walk *walk);
