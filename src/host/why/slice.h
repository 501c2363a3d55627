/* Follows values back through the past, the nearest first, and judges each access on the way. It stops at the
 * first misuse. */
#pragma once

#include "host/why/misuse.h"
#include "host/why/past/flow.h"

#define MOST_COST 12
#define PUT_OFF_BY 5
#define QUEUE_COUNT (MOST_COST + PUT_OFF_BY + 1)

/* A value to follow, as an instant reads it; or, if its size is 0, the branch that led to that instant. */
struct lead {
    instant at;
    struct spot spot;
    uint8_t cost;    /* how far it is from what was asked about */
    bool is_main;    /* it is that value itself, give or take what was added to it */
    bool is_pointer; /* of two that were added, only one is then the main one */
    bool is_hidden;  /* it is followed only in search of a misuse */
    bool is_put_off; /* it is far into a loop, and waits for others that cost a little more */
    bool is_blurred; /* it may not have mattered */
};

enum link_kind {
    /* Where a value was made. */
    LINK_CONSTANT,
    LINK_ADDRESS,
    LINK_ALLOCATION,
    LINK_ZEROED,
    LINK_INITIAL, /* it came with the program or a mapping */
    LINK_RESULT,  /* of a syscall, or of the like of rdtsc */
    LINK_INPUT,   /* what a syscall wrote */
    /* And what became of it. */
    LINK_COMPUTED,
    LINK_COMPARED,
    LINK_STORED,
    LINK_LOADED,
    LINK_MOVED,
    LINK_NONE,
};

struct link {
    enum link_kind kind;
    instant at;
    struct spot spot; /* that it wrote; for LINK_LOADED and LINK_INITIAL, that it read */
    uint64_t constant;
    uint64_t caller; /* for a write outside the stack, the pc of the call that led to it; or 0 */
    uint8_t cost;
    bool is_main;
};

/* A short one is for showing the lines near a value. It judges only the main value's accesses, and does not
 * stop. */
enum slice_reach { SLICE_SHORT, SLICE_THOROUGH };

struct slice {
    struct past *past;
    VECTOR(struct link) links; /* those that are not hidden, and only a few for each instruction */
    struct link origin;        /* of the main value; LINK_NONE if it was lost */
    struct link computation;   /* the last that made it, other than by adding to a pointer; or LINK_NONE */
    struct link input;         /* the nearest LINK_INPUT, or LINK_NONE */
    struct misuse misuse;

    bool is_incomplete; /* an access on the way of the main value could not be judged */
    bool needs_more;    /* a near value led into a part of the past that was not kept */
    bool is_computed;   /* the main value is more than a copy of its origin, or a sum with it */
    bool is_suspect;    /* something was seen that may be a misuse */
    bool is_shared;     /* a near value came from another thread */
    bool is_overlaid;   /* the allocator seems to have given some memory out twice */

    enum slice_reach reach;
    uint64_t far_work;
    size_t judged; /* accesses */
    VECTOR(struct lead) leads[QUEUE_COUNT];
    size_t taken[QUEUE_COUNT];
    struct table followed;
    struct table counts; /* of the visits to each instruction */
    VECTOR(uint64_t) shared_addresses;
    struct pool pool;
};

struct slice slice_open(struct past *past, enum slice_reach reach);
void slice_close(struct slice *slice);

void slice_add(struct slice *slice, struct lead lead);

/* Adds the sources of a flow at lead.at, such as that of an address. */
void slice_add_sources(struct slice *slice, struct lead lead, const struct flow *flow);

/* Adds the registers that made the address of a write, or else of a read. */
void slice_add_address(struct slice *slice, struct lead lead, bool is_write);

void slice_follow(struct slice *slice);
