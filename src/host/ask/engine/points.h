/* A point is an instruction at which a verb wants to see the program. Several can share one hook.
 *
 * The first hit in each process stops for the controller. Each point then says what it is going to read, and
 * from then on the replay process collects that by itself. A verb sees no difference between the two. */
#pragma once

#include "host/ask/engine/walk.h"
#include "host/values/expression.h"

struct point;

/* What the points at one address need. */
struct point_plan {
    struct hook_plan hook;
    bool needs_live_process;
    const struct binding
        *condition; /* of the one point, which has no use for a hit at which it is false; or NULL */
};

/* A thread at a point. It lasts for one call. */
struct sighting {
    const struct hit *hit;
    struct program program; /* reads what was planned for */
    struct frame frame;     /* the innermost, with its registers; `place` is not set */
    /* If the plan wants any frames. Each is 0 if it cannot be found. */
    uint64_t cfa;
    uint64_t return_address;
};

struct point_kind {
    int rank; /* those at one address are hit in this order, and otherwise in that of their adding */
    /* Called whenever the process, or its libraries, have changed. It may be NULL. */
    void (*plan)(struct walk *walk, struct point *point, struct point_plan *plan);
    void (*hit)(struct walk *walk, struct point *point, const struct sighting *sighting);
    void (*close)(struct point *point); /* may be NULL */
};

struct point {
    const struct point_kind *kind;
    struct placed_module code;
    uint64_t address;
    void *data;
    struct station *station; /* its hook */
};

/* From `meet_code`, or during a live hit. Returns NULL once the walk has failed. */
struct point *points_add(struct walk *walk, struct code_group *group, uint64_t address,
                         const struct point_kind *kind, void *data);

/* The next of a kind at an address, or NULL. `previous` is NULL for the first. */
struct point *points_find(struct walk *walk, const struct code_group *group, uint64_t address,
                          const struct point_kind *kind, const struct point *previous);

/* The point that is hit before each write to a watchpoint. There can be one. */
struct point *points_add_watch(struct walk *walk, const struct point_kind *kind, void *data);

/* During a live hit: a point now wants something else. */
void points_plan_again(struct walk *walk, const struct point *point);

/* An observer's `hit`; and what its walk's `finish` must call. */
void points_hit(void *context, const struct hit *shown);
void points_close(struct walk *walk);

/* Has all be collected that evaluating a binding reads; or the bytes at an address; or a pointer there and
 * those that it points to; or those that a register points to. */
void point_plan_value(struct point_plan *plan, const struct binding *binding);
void point_plan_memory(struct point_plan *plan, uint64_t address, uint32_t size);
void point_plan_referent(struct point_plan *plan, uint64_t address, uint32_t size);
void point_plan_pointee(struct point_plan *plan, enum register_index index, uint32_t size);
void point_plan_frames(struct point_plan *plan, unsigned count);

/* As many as were planned for, with those that were inlined into them. They last as long as the sighting. */
const struct frames *sighting_frames(struct walk *walk, const struct sighting *sighting);

/* Where the names of a function that holds the point are looked up. */
struct scope point_scope(const struct walk *walk, const struct point *point, const struct place *place);
