/* The pairs of instructions whose order in a run could have been the other. This is for aiming a hunt; it
 * finds no stacks and no names, and prints nothing. */
#pragma once

#include "host/base/heap.h"
#include "host/trace/trace.h"

enum pair_access {
    PAIR_READ,
    PAIR_WRITE,
    PAIR_UNLOCKED_UPDATE, /* one instruction that reads and then writes, and has no `lock` */
    PAIR_LOCKED_UPDATE,
};

enum pair_class {
    PAIR_RACES, /* nothing ordered them */
    /* They touched the same bytes, and one wrote. Locks, atomics or messages ordered them, or both were
     * atomic; the creation and joining of threads did not. */
    PAIR_CONFLICTS,
};

struct pair_side {
    struct file_hash file; /* all zeros for code that is in no file */
    uint64_t offset;       /* in that file */
    uint64_t pc;
    enum pair_access access;
    uint32_t pid;
    uint32_t tid;
    uint32_t thread_number; /* in the order in which the trace's threads began, from 0 */
    uint64_t run_count;     /* how often the instruction ran, in all threads */
};

/* Each pair of instructions comes once, as it was first seen. */
struct racing_pair {
    enum pair_class class;
    struct pair_side sides[2]; /* the earlier access, and the later */
    uint64_t address;
    uint64_t count; /* how often it was seen */
};

struct pair_options {
    bool wants_conflicts;
    uint64_t most_accesses; /* to look at, or 0 for all */
    size_t most_pairs;      /* of each class, or 0 for all */
};

struct racing_pairs {
    VECTOR(struct racing_pair) found; /* in the order in which they were first seen */
    bool is_partial;                  /* a bound was reached */
};

/* Replays the trace once. The caller frees `found.items`, even after a failure. */
bool racing_pairs_find(struct trace *trace, struct pair_options options, struct racing_pairs *pairs);
