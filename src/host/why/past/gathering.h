/* What the walk that gathers the past keeps. Only its own three files include this. */
#pragma once

#include "host/ask/engine/allocations.h"
#include "host/why/past/activations.h"
#include "host/why/past/heap_calls.h"
#include "host/why/past/store.h"

#define STRETCH_ENTRIES 8192

struct gathered_thread {
    uint64_t key;
    bool is_in_allocator;
    const struct activation *stack;
    instant entered_allocator;
    struct heap_call *release; /* made by the call that is under way */
};

/* A plain syscall is shown when its batch is made, well before it happens. */
struct coming_event {
    struct past_event event;
    size_t first_span;
    size_t end_span;
};

struct gathering {
    struct past *past;
    union entry *entries; /* of the open stretch */
    size_t count;
    size_t capacity;
    size_t block; /* the entry of the last */
    uint64_t block_steps;
    struct moment_name next; /* when the next block should begin, if nothing comes between */
    const struct observed_thread *observed;
    struct gathered_thread *thread;
    uint64_t clock;
    instant hit; /* that is being shown; NEVER if it is past the end */
    bool is_done;
    bool has_new_code;
    size_t oldest_recent;
    uint64_t budget; /* for the recent entries; half as much again may be pinned */
    uint64_t recent_bytes;
    uint64_t pinned_bytes;
    VECTOR(struct coming_event) coming;
    size_t coming_passed;

    struct allocation_calls allocation_calls;
};

static inline struct gathering *gathering_of(void *walk) {
    return ((struct walk *)walk)->context;
}

static inline uint64_t thread_key(uint32_t stream, uint32_t tid) {
    return (uint64_t)stream << 32 | tid;
}

static inline size_t open_number(const struct gathering *gathering) {
    return gathering->past->has.stretches.count - 1;
}

/* stretches.c. Opening one closes the last, and closing one may drop the entries of older ones. */
void stretches_open(struct walk *walk);
void stretches_close(struct gathering *gathering);
uint64_t stretches_budget(void);

/* heap_watch.c */
extern const struct allocation_calls heap_watch_calls;
void heap_watch_hit(void *context, const struct hit *hit);

static inline void append(struct gathering *gathering, union entry entry) {
    if (gathering->count == gathering->capacity) {
        gathering->entries =
            heap_grow(gathering->entries, &gathering->capacity, gathering->count + 1, sizeof entry);
    }
    gathering->entries[gathering->count++] = entry;
}

/* Makes ready for a block or an event. Returns how many more steps belong to the past. */
static inline uint64_t begin_entry(struct walk *walk) {
    struct gathering *gathering = walk->context;
    const struct position *position = walk_position(walk);
    const struct moment_name now = position->moment;
    const struct moment_name until = gathering->past->until;
    if (gathering->is_done || (now.pid == until.pid && !moment_name_is_before(now, until))) {
        gathering->is_done = walk->tour.is_over = true;
        return 0;
    }
    if (position->thread != gathering->observed || gathering->count >= STRETCH_ENTRIES ||
        now.steps != gathering->next.steps || now.event != gathering->next.event) {
        stretches_open(walk);
    }
    gathering->block = gathering->count;
    gathering->block_steps = now.steps;
    gathering->next = now;
    return now.pid == until.pid && now.event == until.event ? until.steps - now.steps : UINT64_MAX;
}
