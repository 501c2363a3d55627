/* Stacks that are kept after their sightings. Equal ones are kept once, and outlast the walk and its
 * processes. */
#pragma once

#include "host/ask/engine/points.h"
#include "host/symbols/tables.h"

struct stored_stack {
    uint64_t key;
    struct stored_stack *next; /* with the same key */
    uint32_t layout;
    uint32_t address_count;
    const uint64_t *addresses;
    struct frames frames; /* with no registers */
};

/* All zeros is an empty store. */
struct stack_store {
    struct pool pool;
    struct table by_key;
};

/* With `is_of_caller`, the function that is being entered is left out. */
const struct stored_stack *stack_store_add(struct stack_store *store, struct walk *walk, bool is_of_caller,
                                           const struct sighting *sighting);
void stack_store_free(struct stack_store *store);
