#include "host/races/threads.h"

#include <stdlib.h>

void knowledge_join(struct knowledge *knowledge, const struct knowledge *other) {
    clock_join(&knowledge->clock, &other->clock);
    clock_join(&knowledge->lineage, &other->lineage);
}

void knowledge_free(struct knowledge *knowledge) {
    clock_free(&knowledge->clock);
    clock_free(&knowledge->lineage);
}

static void set_time(struct race_threads *threads, struct race_thread *thread, size_t slot, uint32_t time) {
    thread->epoch = (uint64_t)time << CELL_TIME_SHIFT | slot << CELL_SLOT_SHIFT;
    threads->slots.items[slot].last_time = time;
    clock_set(&thread->known.clock, slot, time);
    clock_set(&thread->known.lineage, slot, time);
}

/* Sharing a slot orders its threads, which can hide a race but not make one up. */
static size_t choose_slot(struct race_threads *threads, const struct race_thread *thread) {
    size_t fallback = threads->begun % MOST_SLOTS;
    for (size_t index = 0; index < threads->slots.count; index++) {
        const struct slot *slot = &threads->slots.items[index];
        if (!slot->is_taken && slot->last_time < LATEST_TIME / 2) {
            if (clock_get(&thread->known.lineage, index) + 1 >= slot->last_time) {
                return index;
            }
            fallback = threads->slots.count == MOST_SLOTS && threads->slots.items[fallback].is_taken
                           ? index
                           : fallback;
        }
    }
    if (threads->slots.count < MOST_SLOTS) {
        VECTOR_PUSH(&threads->slots, (struct slot){0});
        return threads->slots.count - 1;
    }
    inquiry_note(threads->inquiry,
                 "more than %u threads ran without being joined, so some races may be missing", MOST_SLOTS);
    return fallback;
}

static void take_slot(struct race_threads *threads, struct race_thread *thread) {
    const size_t index = choose_slot(threads, thread);
    struct slot *slot = &threads->slots.items[index];
    const uint32_t time = (uint32_t)min_u64(slot->last_time + 1, LATEST_TIME);
    slot->is_taken = true;
    VECTOR_PUSH(&slot->tenancies, (struct tenancy){time, thread->name});
    set_time(threads, thread, index, time);
}

static void tick(struct race_threads *threads, struct race_thread *thread) {
    const size_t slot = cell_slot(thread->epoch);
    const uint32_t time = threads->slots.items[slot].last_time;
    time < LATEST_TIME ? set_time(threads, thread, slot, time + 1) : take_slot(threads, thread);
}

struct race_thread *race_threads_add(struct race_threads *threads, uint32_t pid, uint32_t tid,
                                     struct knowledge known) {
    struct race_thread *thread = heap_allocate(sizeof *thread);
    *thread = (struct race_thread){.name = {pid, tid, threads->begun++}, .known = known};
    take_slot(threads, thread);
    return VECTOR_PUSH(&threads->alive, thread);
}

void race_threads_remove(struct race_threads *threads, struct race_thread *thread) {
    for (size_t index = threads->alive.count; index-- > 0;) {
        if (threads->alive.items[index] == thread) {
            VECTOR_REMOVE(&threads->alive, index);
        }
    }
    threads->slots.items[cell_slot(thread->epoch)].is_taken = false;
    knowledge_free(&thread->known);
    free(thread->calls.items);
    free(thread->pending.items);
    free(thread);
}

void race_threads_close(struct race_threads *threads) {
    VECTOR_EACH(slot, &threads->slots) {
        free(slot->tenancies.items);
    }
    free(threads->slots.items);
    free(threads->alive.items);
}

struct thread_name race_threads_name(const struct race_threads *threads, uint64_t cell) {
    const struct slot *slot = &threads->slots.items[cell_slot(cell)];
    size_t index = slot->tenancies.count - 1;
    while (index > 0 && slot->tenancies.items[index].first_time > cell_time(cell)) {
        index--;
    }
    return slot->tenancies.items[index].name;
}

void race_threads_release(struct race_threads *threads, struct race_thread *thread, struct clock *clock) {
    clock_join(clock, &thread->known.clock);
    tick(threads, thread);
}

void race_threads_bequeath(struct race_threads *threads, struct race_thread *thread, struct knowledge *heir) {
    knowledge_join(heir, &thread->known);
    tick(threads, thread);
}

void race_threads_catch_up(struct race_threads *threads, struct race_thread *thread) {
    VECTOR_EACH(other, &threads->alive) {
        if (*other != thread) {
            race_threads_bequeath(threads, *other, &thread->known);
        }
    }
    for (size_t slot = 0; slot < threads->slots.count; slot++) {
        if (!threads->slots.items[slot].is_taken) {
            clock_set(&thread->known.clock, slot, threads->slots.items[slot].last_time);
        }
    }
}
