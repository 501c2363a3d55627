#include "host/ask/engine/allocations.h"

#include <string.h>

#define FRAMES_OF_AN_ALLOCATION 32
#define MOST_CALLS_INSIDE 4
#define NONE REGISTER_COUNT

/* Which register holds what, as it is entered. */
struct entry_point {
    const char *name;
    uint8_t size;
    uint8_t count;  /* by which the size is multiplied */
    uint8_t block;  /* that it releases */
    uint8_t result; /* where it stores the new block, instead of returning it */
    const char *shown_as;
};

#define ALLOCATES(name, size)                                                                                \
    { name, size, NONE, NONE, NONE, name }
#define RELEASES(name)                                                                                       \
    { name, NONE, NONE, RDI, NONE, name }
#define LOOKS_ROUND(name)                                                                                    \
    { name, NONE, NONE, NONE, NONE, name }
#define NEW(name)                                                                                            \
    { name, RDI, NONE, NONE, NONE, "operator new" }
#define DELETE(name)                                                                                         \
    { name, NONE, NONE, RDI, NONE, "operator delete" }

/* The rest are looked for only where the first is. Elsewhere `new` ends in a call of it. */
static const struct entry_point entry_points[] = {
    ALLOCATES("malloc", RDI),
    RELEASES("free"),
    {"calloc", RSI, RDI, NONE, NONE, "calloc"},
    {"realloc", RSI, NONE, RDI, NONE, "realloc"},
    {"reallocarray", RDX, RSI, RDI, NONE, "reallocarray"},
    {"posix_memalign", RDX, NONE, NONE, RDI, "posix_memalign"},
    ALLOCATES("aligned_alloc", RSI),
    ALLOCATES("memalign", RSI),
    ALLOCATES("valloc", RDI),
    ALLOCATES("pvalloc", RDI),
    RELEASES("free_sized"),
    RELEASES("free_aligned_sized"),
    ALLOCATES("mallocx", RDI),
    {"rallocx", RSI, NONE, RDI, NONE, "rallocx"},
    RELEASES("dallocx"),
    RELEASES("sdallocx"),
    NEW("_Znwm"),
    NEW("_Znam"),
    NEW("_ZnwmRKSt9nothrow_t"),
    NEW("_ZnamRKSt9nothrow_t"),
    NEW("_ZnwmSt11align_val_t"),
    NEW("_ZnamSt11align_val_t"),
    DELETE("_ZdlPv"),
    DELETE("_ZdaPv"),
    DELETE("_ZdlPvm"),
    DELETE("_ZdaPvm"),
    DELETE("_ZdlPvSt11align_val_t"),
    DELETE("_ZdaPvSt11align_val_t"),
    DELETE("_ZdlPvmSt11align_val_t"),
    DELETE("_ZdaPvmSt11align_val_t"),
    LOOKS_ROUND("malloc_usable_size"),
    LOOKS_ROUND("malloc_trim"),
    LOOKS_ROUND("mallinfo"),
    LOOKS_ROUND("mallinfo2"),
    LOOKS_ROUND("__malloc_arena_thread_freeres"),
};

/* What a tracked call's data is. */
struct request {
    struct allocator_call call;
    uint64_t size;
    uint64_t block;
    uint64_t result;
};

_Static_assert(sizeof(struct request) <= sizeof((struct tracked_call){0}.data), "a request fits in a call");

static void plan(struct walk *walk, struct tracked_function *function, struct point_plan *plan) {
    (void)function;
    point_plan_frames(plan, walk->allocations->stacks != NULL ? FRAMES_OF_AN_ALLOCATION : 1);
}

static void plan_return(struct walk *walk, struct tracked_function *function, struct point_plan *plan) {
    (void)walk;
    plan->needs_live_process |= ((const struct entry_point *)function->data)->result != NONE;
}

static uint64_t argument(const struct sighting *sighting, uint8_t index, uint64_t otherwise) {
    return index == NONE ? otherwise : sighting->frame.registers.value[index];
}

static bool is_in_module_of(const struct tracked_function *function, const struct sighting *sighting) {
    const struct mapping *mapping = address_map_find(sighting->program.mappings, function->entry->address);
    return mapping != NULL && sighting->return_address - mapping->start < mapping->end - mapping->start &&
           module_is_of_system(function->entry->code.module);
}

/* Few calls of another kind can be under way inside one of the allocator's. */
static bool is_within(struct walk *walk, const struct call_kind *allocator) {
    size_t count;
    const struct tracked_call *calls = call_tracker_calls(walk, &count);
    for (size_t index = count - min_u64(count, MOST_CALLS_INSIDE); index < count; index++) {
        if (calls[index].function->kind == allocator && !calls[index].may_be_gone) {
            return true;
        }
    }
    return false;
}

static bool enter(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    const struct entry_point *entry = call->function->data;
    const struct allocation_calls *calls = walk->allocations;
    const struct position *position = walk_position(walk);
    if (is_within(walk, call->function->kind)) {
        return false;
    }
    const struct request request = {
        {position->moment, position->next_event, position->thread->tid,
         is_in_module_of(call->function, sighting), entry->shown_as,
         calls->stacks != NULL ? stack_store_add(calls->stacks, walk, true, sighting) : NULL},
        argument(sighting, entry->size, 0) * argument(sighting, entry->count, 1),
        argument(sighting, entry->block, 0),
        argument(sighting, entry->result, 0)};
    memcpy(call->data, &request, sizeof request);
    if (request.block != 0 && calls->release != NULL) {
        calls->release(walk, request.block, &request.call);
    }
    return true;
}

static void leave(struct walk *walk, const struct tracked_call *call, const struct sighting *sighting) {
    const struct entry_point *entry = call->function->data;
    const struct allocation_calls *calls = walk->allocations;
    const struct request *request = (const void *)call->data;
    if (sighting == NULL || entry->size == NONE) {
        return;
    }
    uint64_t block = sighting->frame.registers.value[RAX];
    if (entry->result != NONE) {
        block = (uint32_t)block == 0 ? program_word(&sighting->program, request->result) : 0;
    }
    if (block != 0 && calls->allocate != NULL) {
        calls->allocate(walk, block, request->size, &request->call);
    } else if (block == 0 && request->block != 0 && request->size != 0 && calls->restore != NULL) {
        calls->restore(walk, request->block);
    }
}

static const struct call_kind kind = {true, plan, plan_return, enter, leave, NULL};

bool allocations_meet_code(struct walk *walk, struct code_group *group,
                           const struct allocation_calls *calls) {
    walk->allocations = calls;
    for (size_t index = 0; index < COUNT_OF(entry_points); index++) {
        if (!call_tracker_add_symbol(walk, group, entry_points[index].name, &kind,
                                     (void *)&entry_points[index]) &&
            index == 0) {
            return false;
        }
    }
    return true;
}

void allocations_close(struct walk *walk) {
    walk->allocations = NULL;
}

bool allocations_are_under_way(struct walk *walk) {
    return is_within(walk, &kind);
}
