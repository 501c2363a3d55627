#include "host/aim/conflicts.h"

#include "core/base/random.h"

#define CELL_BYTES 8
#define CELL_COUNT (1UL << 18)
#define MARKS_IN_A_CELL 5
#define MOST_BYTES_TOUCHED 64

/* The latest access to a cell by one instruction. */
struct mark {
    struct candidate *candidate;
    uint32_t time;
    uint32_t lock_bits;
    uint32_t visit;
    uint16_t actor;
    uint8_t bytes; /* a bit for each */
    uint8_t touch;
};

struct cell {
    uint64_t number;
    uint8_t next_mark;
    bool is_contested; /* it is then worth more than a newcomer */
    struct mark marks[MARKS_IN_A_CELL];
};

/* A lock, or anything else by which threads wait for each other. */
struct sync_object {
    uint64_t address;
    uint32_t lock_bit; /* or 0; after 32 locks they are used again */
    struct clock clock;
};

struct lock_order {
    uint64_t key;
    struct candidate *inner;
};

static void lengthen(struct clock *clock, size_t count) {
    while (clock->count < count) {
        VECTOR_PUSH(clock, 0);
    }
}

static void merge(struct clock *clock, const struct clock *other) {
    lengthen(clock, other->count);
    for (size_t index = 0; index < other->count; index++) {
        clock->items[index] = (uint32_t)max_u64(clock->items[index], other->items[index]);
    }
}

static void hand_on(struct clock *clock, const struct clock *own, const struct actor *actor) {
    merge(clock, own);
    lengthen(clock, actor->index + 1UL);
    clock->items[actor->index] = actor->time;
}

static bool has_passed(const struct clock *clock, const struct mark *mark) {
    return mark->actor < clock->count && clock->items[mark->actor] >= mark->time;
}

void conflicts_join(struct actor *actor, const struct actor *ended) {
    hand_on(&actor->by_birth, &ended->by_birth, ended);
    hand_on(&actor->by_all, &ended->by_all, ended);
}

struct actor *conflicts_add_actor(struct conflicts *conflicts, struct actor *parent, uint32_t number) {
    if (conflicts->actors.count == MAX_STUDIED_THREADS) {
        return NULL;
    }
    struct actor *actor = pool_allocate(&conflicts->pool, sizeof *actor);
    *actor = (struct actor){.index = (uint16_t)conflicts->actors.count, .number = number, .time = 1};
    if (parent != NULL) {
        conflicts_join(actor, parent);
        parent->time++;
    }
    return VECTOR_PUSH(&conflicts->actors, actor);
}

void conflicts_visit(struct conflicts *conflicts, struct actor *actor, struct candidate *candidate,
                     uint64_t address) {
    struct tally *tally = candidate->last_tally;
    if (tally == NULL || tally->actor != actor) {
        const uint64_t key = random_sequence(candidate->key, actor->index);
        tally = table_find_number(&conflicts->tallies, key);
        if (tally == NULL) {
            tally = pool_allocate(&conflicts->pool, sizeof *tally);
            *tally = (struct tally){key, candidate, actor, .first_address = address};
            table_put_numbered(&conflicts->tallies, VECTOR_PUSH(&actor->tallies, tally));
        }
    }
    candidate->last_tally = tally;
    tally->count++;
}

static void add_partner(const struct conflicts *conflicts, const struct mark *mark, const struct mark *other,
                        uint32_t traits) {
    struct candidate *candidate = mark->candidate;
    struct candidate *partner = other->candidate;
    candidate->spot.traits |= traits;
    candidate->spot.telling_visit =
        candidate->spot.telling_visit == 0 ? mark->visit : candidate->spot.telling_visit;
    thread_set_add(&candidate->spot.party, conflicts->actors.items[other->actor]->number);
    for (size_t index = 0; index < MAX_PARTNERS; index++) {
        if (candidate->partners[index] == NULL || candidate->partners[index] == partner) {
            candidate->partners[index] = partner;
            return;
        }
    }
}

static bool compare(const struct conflicts *conflicts, const struct mark *earlier, const struct mark *later) {
    const struct actor *actor = conflicts->actors.items[later->actor];
    const unsigned touches = earlier->touch | later->touch;
    if (earlier->actor == later->actor || !(earlier->bytes & later->bytes) || !(touches & TOUCH_WRITES) ||
        (earlier->lock_bits & later->lock_bits) || has_passed(&actor->by_birth, earlier)) {
        return false;
    }
    const bool races = !(touches & TOUCH_IS_ATOMIC) && !has_passed(&actor->by_all, earlier);
    const uint32_t traits = SPOT_CONFLICTS | (races ? SPOT_RACES : 0);
    add_partner(conflicts, earlier, later, traits | SPOT_WENT_FIRST);
    add_partner(conflicts, later, earlier, traits);
    return true;
}

/* Neighbours stay neighbours, so that a small program uses few pages. */
static struct cell *place_of(struct conflicts *conflicts, uint64_t number) {
    if (conflicts->cells == NULL) {
        conflicts->cells = heap_allocate_lazily(CELL_COUNT * sizeof *conflicts->cells);
    }
    uint64_t page = number / (PAGE_BYTES / CELL_BYTES);
    return &conflicts->cells[(number + random_next(&page)) % CELL_COUNT];
}

/* Returns NULL if the place is taken. */
static struct cell *cell_of(struct conflicts *conflicts, uint64_t number) {
    struct cell *cell = place_of(conflicts, number);
    if (cell->number != number && !cell->is_contested) {
        *cell = (struct cell){.number = number};
    }
    return cell->number == number ? cell : NULL;
}

static void leave_mark(const struct conflicts *conflicts, struct cell *cell, struct mark mark) {
    struct mark *place = NULL;
    for (struct mark *other = cell->marks; other < cell->marks + MARKS_IN_A_CELL && other->candidate != NULL;
         other++) {
        cell->is_contested |= compare(conflicts, other, &mark);
        place = other->candidate == mark.candidate && other->touch == mark.touch ? other : place;
    }
    if (place == NULL) {
        place = &cell->marks[cell->next_mark];
        cell->next_mark = (uint8_t)((cell->next_mark + 1) % MARKS_IN_A_CELL);
    } else if (place->actor == mark.actor) {
        mark.bytes |= place->bytes;
    }
    *place = mark;
}

/* A call is seen as it begins, and learns of those that end while it waits. */
static void finish_waiting(struct actor *actor) {
    if (actor->awaited != NULL) {
        merge(&actor->by_all, &actor->awaited->clock);
        actor->awaited = NULL;
    }
}

void conflicts_touch(struct conflicts *conflicts, struct actor *actor, struct candidate *candidate,
                     uint64_t address, uint64_t size, unsigned touch) {
    finish_waiting(actor);
    candidate->spot.traits |= touch == TOUCH_WRITES ? SPOT_WRITES : 0;
    const uint64_t end = address + min_u64(max_u64(size, 1), MOST_BYTES_TOUCHED);
    const uint32_t visit = candidate->last_tally == NULL ? 0 : (uint32_t)candidate->last_tally->count;
    struct mark mark = {candidate, actor->time,  actor->lock_bits,
                        visit,     actor->index, .touch = (uint8_t)touch};
    for (uint64_t at = address, next; at < end; at = next) {
        next = min_u64(end, align_down(at, CELL_BYTES) + CELL_BYTES);
        mark.bytes = (uint8_t)(((1U << (next - at)) - 1) << at % CELL_BYTES);
        struct cell *cell = cell_of(conflicts, at / CELL_BYTES);
        if (cell != NULL) {
            leave_mark(conflicts, cell, mark);
        }
    }
}

/* Its size is not known. But blocks begin at every other word, with a word before each that only the
 * allocator touches. So this may stop short, and seldom goes too far. */
void conflicts_free_block(struct conflicts *conflicts, struct actor *actor, struct candidate *candidate,
                          uint64_t address) {
    for (uint64_t number = address / CELL_BYTES;; number++) {
        struct cell *cell = place_of(conflicts, number);
        if (cell->number == number) {
            if (candidate != NULL) {
                conflicts_touch(conflicts, actor, candidate, number * CELL_BYTES, CELL_BYTES, TOUCH_WRITES);
            }
            *cell = (struct cell){0};
        } else if (number % 2 == 1) {
            return;
        }
    }
}

static struct sync_object *object_at(struct conflicts *conflicts, uint64_t address) {
    struct sync_object *object = table_find_number(&conflicts->objects, address);
    if (object == NULL) {
        object = pool_allocate(&conflicts->pool, sizeof *object);
        object->address = address;
        table_put_numbered(&conflicts->objects, object);
    }
    return object;
}

void conflicts_synchronise(struct conflicts *conflicts, struct actor *actor, uint64_t address) {
    finish_waiting(actor);
    actor->awaited = object_at(conflicts, address);
    hand_on(&actor->awaited->clock, &actor->by_all, actor);
    actor->time++;
}

static void note_order(struct conflicts *conflicts, uint64_t outer, uint64_t inner,
                       struct candidate *candidate) {
    const struct lock_order *reverse =
        table_find_number(&conflicts->lock_orders, random_sequence(inner, outer));
    candidate->spot.traits |= SPOT_NESTS;
    if (reverse != NULL) {
        candidate->spot.traits |= SPOT_INVERTS;
        reverse->inner->spot.traits |= SPOT_INVERTS;
    }
    const struct lock_order order = {random_sequence(outer, inner), candidate};
    if (table_find_number(&conflicts->lock_orders, order.key) == NULL) {
        table_put_numbered(&conflicts->lock_orders,
                           memcpy(pool_allocate(&conflicts->pool, sizeof order), &order, sizeof order));
    }
}

/* One that it seems to hold already is recursive, or an attempt to take it failed. */
void conflicts_lock(struct conflicts *conflicts, struct actor *actor, struct candidate *candidate,
                    uint64_t address) {
    conflicts_unlock(actor, address);
    for (uint32_t index = 0; candidate != NULL && index < actor->lock_count; index++) {
        note_order(conflicts, actor->locks[index]->address, address, candidate);
    }
    struct sync_object *lock = object_at(conflicts, address);
    if (lock->lock_bit == 0) {
        lock->lock_bit = 1U << conflicts->lock_count++ % 32;
    }
    if (actor->lock_count < MOST_LOCKS_HELD) {
        actor->locks[actor->lock_count++] = lock;
        actor->lock_bits |= lock->lock_bit;
    }
}

void conflicts_unlock(struct actor *actor, uint64_t address) {
    actor->lock_bits = 0;
    for (uint32_t index = actor->lock_count; index-- > 0;) {
        if (actor->locks[index]->address == address) {
            actor->locks[index] = actor->locks[--actor->lock_count];
        } else {
            actor->lock_bits |= actor->locks[index]->lock_bit;
        }
    }
}

static void free_object(void *context, void *object) {
    (void)context;
    free(((struct sync_object *)object)->clock.items);
}

void conflicts_free(struct conflicts *conflicts) {
    VECTOR_EACH(actor, &conflicts->actors) {
        free((*actor)->by_birth.items);
        free((*actor)->by_all.items);
        free((*actor)->tallies.items);
    }
    table_each(&conflicts->objects, free_object, NULL);
    table_free(&conflicts->objects);
    table_free(&conflicts->lock_orders);
    table_free(&conflicts->tallies);
    free(conflicts->actors.items);
    free(conflicts->cells);
    pool_free(&conflicts->pool);
}
