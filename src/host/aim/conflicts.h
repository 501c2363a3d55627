/* Finds which instructions of a run conflict, from its accesses and its calls of locks. It has a fixed amount
 * of memory and forgets what does not fit, so it may miss some. `reprise races` is the one to ask for facts.
 */
#pragma once

#include "host/aim/lesson.h"
#include "host/symbols/modules.h"
#include "host/symbols/tables.h"

#define MAX_STUDIED_THREADS 2048
#define MOST_LOCKS_HELD 8

/* A spot that may or may not go into the lesson. */
struct candidate {
    uint64_t key;
    struct spot spot; /* its partners are not set */
    struct candidate *partners[MAX_PARTNERS];
    struct module *module;
    uint64_t module_offset;
    struct tally *last_tally;
    uint32_t place; /* in the lesson, plus one; or 0 */
};

/* One thread's visits to one candidate. */
struct tally {
    uint64_t key;
    struct candidate *candidate;
    const struct actor *actor;
    uint64_t count;
    uint64_t first_address;
};

struct clock {
    uint32_t *items; /* for each actor, the last of its times that is known to have passed */
    size_t count;
    size_t capacity;
};

/* A thread. */
struct actor {
    uint16_t index;
    uint32_t number; /* as in a plan */
    uint32_t time;
    struct clock by_birth; /* counts only the making and joining of threads */
    struct clock by_all;
    uint32_t lock_bits;
    uint32_t lock_count;
    struct sync_object *locks[MOST_LOCKS_HELD];
    struct sync_object *awaited;    /* by the call that it was last seen to make */
    VECTOR(struct tally *) tallies; /* in the order of its first visits */
};

/* All zeros is a start. */
struct conflicts {
    struct pool pool;
    VECTOR(struct actor *) actors;
    struct cell *cells;
    struct table tallies;
    struct table lock_orders;
    struct table objects;
    uint32_t lock_count;
};

enum touch { TOUCH_READS, TOUCH_WRITES = 1, TOUCH_IS_ATOMIC = 2 };

/* `parent` may be NULL. Returns NULL if there are too many. */
struct actor *conflicts_add_actor(struct conflicts *conflicts, struct actor *parent, uint32_t number);
void conflicts_join(struct actor *actor, const struct actor *ended);

/* Addresses are such that no two pieces of memory have the same. A visit may touch any number of them. */
void conflicts_visit(struct conflicts *conflicts, struct actor *actor, struct candidate *candidate,
                     uint64_t address);
void conflicts_touch(struct conflicts *conflicts, struct actor *actor, struct candidate *candidate,
                     uint64_t address, uint64_t size, unsigned touch);

/* Writes to a block of the heap, and then forgets all that was done to it. `candidate` may be NULL. */
void conflicts_free_block(struct conflicts *conflicts, struct actor *actor, struct candidate *candidate,
                          uint64_t address);

/* The actor begins a call that passes on what it knows to those who use the same object later. */
void conflicts_synchronise(struct conflicts *conflicts, struct actor *actor, uint64_t address);

/* `candidate` may be NULL. */
void conflicts_lock(struct conflicts *conflicts, struct actor *actor, struct candidate *candidate,
                    uint64_t address);
void conflicts_unlock(struct actor *actor, uint64_t address);

void conflicts_free(struct conflicts *conflicts);
