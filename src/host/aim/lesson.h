/* What a hunt has learnt from the runs that it has studied: the instructions at which the order of threads
 * could matter. It holds no pointers, and only ever grows, so a spot keeps its index. A wrong lesson wastes
 * runs, and can do no other harm. */
#pragma once

#include "core/channel/aims.h"

#define MAX_SPOTS 4096
#define MAX_PARTNERS 8
#define MAX_ASKED_LINES 64

enum spot_trait {
    /* Another thread touched the same memory or lock, one of the two wrote, and neither a common lock nor the
     * making and joining of threads kept them apart. */
    SPOT_CONFLICTS = 1,
    SPOT_RACES = 2,      /* nor did anything else order them */
    SPOT_WENT_FIRST = 4, /* of the two */
    SPOT_WRITES = 8,
    SPOT_LOCKS = 16,
    SPOT_NESTS = 32,    /* it locks while holding another lock */
    SPOT_INVERTS = 64,  /* and the two are also taken in the other order */
    SPOT_FOLLOWS = 128, /* its thread has come from another spot */
    SPOT_RETURNS = 256, /* to the same memory or lock */
    SPOT_WRITES_AGAIN = 512,
    SPOT_IS_ASKED = 1024, /* it is on a line that the user named */
};

/* An instruction of the program. What a library does in a call is put down to the call. */
struct spot {
    struct file_hash file;
    uint64_t offset;
    uint32_t traits;
    struct aim_operand operand;
    uint64_t visits;           /* in one run */
    uint64_t visits_by_one;    /* the most that one thread made */
    uint64_t telling_visit;    /* its thread's count of them at the first conflict */
    struct thread_set threads; /* that came here */
    struct thread_set party;   /* those, and those with which they conflicted */
    uint32_t partner_count;
    uint16_t partners[MAX_PARTNERS]; /* the spots with which it conflicted */
};

struct source_line {
    char *file; /* any trailing part of a path */
    uint32_t line;
};

struct asked_lines {
    size_t count;
    struct source_line items[MAX_ASKED_LINES];
};

/* See interpreters.h. */
struct interpreter_places {
    struct file_hash file;
    uint32_t count;
    uint64_t offsets[MAX_AIMS];
};

struct lesson {
    bool has_threads;
    uint32_t thread_count; /* the most that one program made */
    struct interpreter_places interpreter;
    bool is_partial;   /* time ran out */
    uint64_t duration; /* of a run, from its first new thread on */
    bool is_found[MAX_ASKED_LINES];
    uint8_t kinds[AIM_THREADS]; /* these two are as in a plan */
    uint16_t visits[AIM_THREADS];
    uint32_t spot_count;
    struct spot spots[MAX_SPOTS];
};
