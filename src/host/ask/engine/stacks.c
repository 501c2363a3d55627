#include "host/ask/engine/stacks.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static struct frames frames_of(struct walk *walk, const struct stored_stack *stack, bool is_of_caller) {
    struct frames frames = {0};
    uint64_t *addresses = heap_copy(stack->addresses, stack->address_count * sizeof *addresses);
    if (stack->address_count > 0) {
        *addresses -= is_of_caller;
        frames_from_addresses(walk->inquiry->modules, &walk_position(walk)->replica->map, addresses,
                              stack->address_count, &frames);
    }
    for (size_t index = 0; index < frames.count && frames.items[index].address == *addresses; index++) {
        frames.items[index].address = *stack->addresses;
    }
    free(addresses);
    return frames;
}

/* The same addresses may be other code in another process, or after a dlclose. */
static bool still_holds(struct walk *walk, struct stored_stack *stack, bool is_of_caller) {
    if (stack->layout == walk->tour.hooks.layout) {
        return true;
    }
    struct frames frames = frames_of(walk, stack, is_of_caller);
    bool is_same = frames.count == stack->frames.count;
    for (size_t index = 0; is_same && index < frames.count; index++) {
        is_same = frames.items[index].code.module == stack->frames.items[index].code.module &&
                  frames.items[index].offset == stack->frames.items[index].offset;
    }
    stack->layout = is_same ? walk->tour.hooks.layout : stack->layout;
    free(frames.items);
    return is_same;
}

const struct stored_stack *stack_store_add(struct stack_store *store, struct walk *walk, bool is_of_caller,
                                           const struct sighting *sighting) {
    const size_t skipped = is_of_caller && sighting->hit->address_count > 0;
    const uint64_t *addresses = sighting->hit->addresses + skipped;
    const size_t count = sighting->hit->address_count - skipped;
    const uint64_t key = XXH3_64bits_withSeed(addresses, count * sizeof *addresses, is_of_caller);
    struct stored_stack *stack = table_find_number(&store->by_key, key);
    while (stack != NULL && !(stack->address_count == count && still_holds(walk, stack, is_of_caller))) {
        stack = stack->next;
    }
    if (stack == NULL) {
        uint64_t *kept = pool_allocate(&store->pool, count * sizeof *addresses);
        stack = pool_allocate(&store->pool, sizeof *stack);
        *stack = (struct stored_stack){
            key, NULL, walk->tour.hooks.layout, (uint32_t)count,
            .addresses = count == 0 ? kept : memcpy(kept, addresses, count * sizeof *addresses)};
        stack->frames = frames_of(walk, stack, is_of_caller);
        stack->next = table_put_numbered(&store->by_key, stack);
    }
    return stack;
}

static void free_frames(void *context, void *item) {
    (void)context;
    for (struct stored_stack *stack = item; stack != NULL; stack = stack->next) {
        free(stack->frames.items);
    }
}

void stack_store_free(struct stack_store *store) {
    table_each(&store->by_key, free_frames, NULL);
    table_free(&store->by_key);
    pool_free(&store->pool);
}
