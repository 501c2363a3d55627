/* The calls of the allocator that the past holds. An allocation stands for its block. */
#pragma once

#include "host/why/past/past.h"

struct heap_call {
    uint64_t address;
    uint64_t size;
    instant entered;
    instant at; /* where an allocation returned to; for a release, `entered` */
    bool is_release;
    bool is_void; /* a release that did not happen, or that the allocator made for itself */
    const char *function;
    const struct heap_call *resized; /* the block that a realloc was given, or NULL */
    struct heap_call *earlier;       /* with the same address, in any process */
    struct heap_call *later;
};

/* For gathering. Returns the lasting copy. */
struct heap_call *heap_calls_add(struct past *past, struct heap_call call);

/* The allocation that was under way at an instant, or NULL. */
const struct heap_call *heap_allocation_during(const struct past *past, instant at);

/* The last call of either kind that an instant's thread had made, or NULL. */
const struct heap_call *heap_last_call(const struct past *past, instant at);

/* What a block had become by an instant, if realloc has resized it in place. */
const struct heap_call *heap_block_as_of(const struct past *past, const struct heap_call *block, instant at);

/* The call with the same address that came next, before an instant and in its process; or NULL. After an
 * allocation, that is its release. */
const struct heap_call *heap_next_call(const struct past *past, const struct heap_call *call, instant at);

/* And the one that came before it. */
const struct heap_call *heap_previous_call(const struct past *past, const struct heap_call *call);

/* The last block to be allocated round an address, before an instant; or NULL. It may have been freed. */
const struct heap_call *heap_block_holding(const struct past *past, uint64_t address, instant at);

/* The first release before an instant of a block that had been released already, or NULL. */
const struct heap_call *heap_first_double_release(const struct past *past, instant at);

static inline bool heap_call_is_by(const struct heap_call *call, const char *function) {
    return strcmp(call->function, function) == 0;
}
