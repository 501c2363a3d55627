/* Gives the allocator's calls their instants, and marks the blocks of code that run within them. */
#include "host/why/past/gathering.h"

/* A hit may be shown before the block that it begins, or after. */
static bool is_block_under_way(struct walk *walk) {
    const struct gathering *gathering = walk->context;
    const struct position *position = walk_position(walk);
    return position->thread == gathering->observed && gathering->count > 0 &&
           position->moment.event == gathering->next.event && position->moment.steps < gathering->next.steps;
}

static instant instant_of_hit(struct walk *walk) {
    struct gathering *gathering = walk->context;
    if (is_block_under_way(walk)) {
        return instant_at(open_number(gathering), gathering->block,
                          (unsigned)(walk_position(walk)->moment.steps - gathering->block_steps));
    }
    return begin_entry(walk) == 0 ? NEVER : instant_at(open_number(gathering), gathering->count, 0);
}

void heap_watch_hit(void *context, const struct hit *hit) {
    struct gathering *gathering = gathering_of(context);
    const instant now = gathering->is_done ? NEVER : instant_of_hit(context);
    gathering->hit = now;
    points_hit(context, hit);
    const bool is_in_allocator = allocations_are_under_way(context);
    if (now == NEVER || is_in_allocator == gathering->thread->is_in_allocator) {
        return;
    }
    gathering->thread->is_in_allocator = is_in_allocator;
    gathering->thread->entered_allocator = now;
    gathering->thread->release = is_in_allocator ? gathering->thread->release : NULL;
    if (is_block_under_way(context)) {
        gathering->entries[gathering->block].block.is_in_allocator = is_in_allocator;
    }
}

static void allocate(struct walk *walk, uint64_t address, uint64_t size, const struct allocator_call *call) {
    struct gathering *gathering = walk->context;
    if (gathering->hit != NEVER) {
        const struct heap_call *release = gathering->thread->release;
        const struct heap_call *old = release != NULL ? heap_previous_call(gathering->past, release) : NULL;
        heap_calls_add(gathering->past,
                       (struct heap_call){address, size, gathering->thread->entered_allocator, gathering->hit,
                                          .function = call->function,
                                          .resized = old != NULL && !old->is_release ? old : NULL});
    }
}

static void release(struct walk *walk, uint64_t address, const struct allocator_call *call) {
    struct gathering *gathering = walk->context;
    if (gathering->hit != NEVER) {
        struct heap_call *added =
            heap_calls_add(gathering->past, (struct heap_call){address, 0, gathering->hit, gathering->hit,
                                                               true, .function = call->function});
        const struct heap_call *previous = heap_previous_call(gathering->past, added);
        added->is_void = call->is_from_own_module && previous != NULL && previous->is_release;
        gathering->thread->release = added;
    }
}

static void restore(struct walk *walk, uint64_t address) {
    (void)address;
    const struct gathering *gathering = walk->context;
    if (gathering->hit != NEVER && gathering->thread->release != NULL) {
        gathering->thread->release->is_void = true;
    }
}

const struct allocation_calls heap_watch_calls = {NULL, allocate, release, restore};
