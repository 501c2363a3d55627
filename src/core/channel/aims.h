/* The plan of an aimed run, which a hunt makes from what it has learnt of earlier ones. Threads stop at the
 * plan's instructions, its *aims*. Once none of them can run, one is chosen to go on.
 *
 * A thread is known by its *number*: how many threads and children its program had made when it began. */
#pragma once

#include <stdatomic.h>

#include "core/format/records.h"

#define MAX_AIMS 256
#define MAX_AIM_STEPS 1024
#define MAX_AIM_NOTES 16384
#define NO_AIM UINT16_MAX
#define EVERY_VISIT UINT32_MAX

/* Tables of threads go by their numbers, modulo this. */
#define AIM_THREADS 256

struct thread_set {
    uint64_t bits[AIM_THREADS / 64];
};

/* The memory that an instruction reads and then writes without `lock`. */
struct aim_operand {
    int64_t displacement; /* with a base of RIP, from the instruction's start */
    uint8_t base;         /* an enum register_index, or REGISTER_COUNT for none; and so is the next */
    uint8_t index;
    uint8_t scale;
    uint8_t size; /* 0 unless other threads are to run between the load and the store */
};

struct aim {
    struct file_hash file;
    uint64_t offset; /* in the file */
    /* It is set once the program has made so many threads, and so long after that. */
    uint32_t after_threads;
    uint64_t delay;
    uint32_t most_visits; /* in an address space, after which it is taken away */
    /* The plan's held threads wait here while any other can go on: each at this visit of its own, counted
     * from 1, or at EVERY_VISIT. 0 for never. */
    uint32_t held_visit;
    bool frees_held; /* a held thread may go next after another has passed this */
    struct aim_operand operand;
};

enum aim_order {
    AIM_NOT,      /* the run is left to chaos */
    AIM_SERIAL,   /* a thread goes on for as long as it can, and early ones go first */
    AIM_LOCKSTEP, /* the one that has passed the fewest aims goes next */
    AIM_RANDOM,   /* any does, with odds by what its kind has left to do */
    AIM_SCRIPTED, /* the plan's steps say; after them it is serial, by number */
    AIM_STALLING, /* threads do not gather, but now and then one waits out the time-outs of others */
};

/* A thread's visit to an aim. As a step, it lets the thread run up to there; with NO_AIM, while it can. */
struct aim_visit {
    uint16_t thread;
    uint16_t aim;
    uint32_t count;
};

struct aim_plan {
    enum aim_order order;
    uint32_t freeing_odds;  /* one in so many; see `frees_held` */
    uint32_t stalling_odds; /* of a stall at a visit */
    uint32_t most_stalls;
    uint64_t longest_sleep; /* that waiting threads outlast */
    struct thread_set early;
    struct thread_set held;
    uint8_t kinds[AIM_THREADS];   /* threads that are alike have the same */
    uint16_t visits[AIM_THREADS]; /* how many each is expected to make */
    uint32_t aim_count;
    uint32_t step_count;
    struct aim aims[MAX_AIMS];
    struct aim_visit steps[MAX_AIM_STEPS];
};

struct aim_note {
    struct aim_visit visit;
    uint32_t is_leaving; /* or else arriving */
};

/* What came of a plan. The recorded processes write it, so nothing in it can be trusted. */
struct aim_log {
    _Atomic uint32_t count; /* may be more than there is room for */
    struct aim_note notes[MAX_AIM_NOTES];
};

static inline void thread_set_add(struct thread_set *set, uint32_t number) {
    set->bits[number % AIM_THREADS / 64] |= 1UL << number % 64;
}

static inline bool thread_set_has(const struct thread_set *set, uint32_t number) {
    return set->bits[number % AIM_THREADS / 64] >> number % 64 & 1;
}

static inline void thread_set_unite(struct thread_set *set, const struct thread_set *more) {
    for (size_t word = 0; word < COUNT_OF(set->bits); word++) {
        set->bits[word] |= more->bits[word];
    }
}
