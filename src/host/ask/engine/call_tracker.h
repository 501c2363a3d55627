/* Follows the calls of chosen functions, from their entries to their returns, in every thread.
 *
 * A return is seen at a hook on the address that the call returns to, so a tail call returns together with
 * its caller. A call that an exception or a longjmp passes over never returns. A loop back to a function's
 * start is no call. */
#pragma once

#include "host/ask/engine/points.h"
#include "host/symbols/lookup.h"

struct tracked_function;

struct tracked_call {
    struct tracked_function *function;
    uint64_t cfa;
    uint64_t return_address;
    uint64_t data[10]; /* the verb's */
    bool may_be_gone;  /* the stack is being unwound */
};

struct call_kind {
    /* Seen at its first instruction, with its arguments in their registers. Otherwise past any prologue, as
     * in gdb. */
    bool is_seen_at_entry;
    /* Any of these may be NULL. What the second plans for is read just after the return. */
    void (*plan)(struct walk *walk, struct tracked_function *function, struct point_plan *plan);
    void (*plan_return)(struct walk *walk, struct tracked_function *function, struct point_plan *plan);
    /* Returns whether its end is wanted. */
    bool (*enter)(struct walk *walk, struct tracked_call *call, const struct sighting *sighting);
    /* `sighting` is NULL if it never returned. If this is NULL, no return is looked for. */
    void (*leave)(struct walk *walk, const struct tracked_call *call, const struct sighting *sighting);
    void (*close)(struct tracked_function *function);
};

struct tracked_function {
    const struct call_kind *kind;
    struct code_point code;
    struct point *entry;
    void *data;
    bool has_loops;
};

/* All these are for `meet_code`. The first must come for every group, as it finds the ways in which calls are
 * left. */
void call_tracker_meet_code(struct walk *walk, struct code_group *group);
void call_tracker_add(struct walk *walk, struct code_group *group, const struct code_point *code,
                      const struct call_kind *kind, void *data);

/* By its symbol, if the group has one such that is not yet tracked as this kind. Returns whether it has. */
bool call_tracker_add_symbol(struct walk *walk, struct code_group *group, const char *name,
                             const struct call_kind *kind, void *data);

/* The same for one that has no symbol, and no loop back to its start. */
bool call_tracker_add_address(struct walk *walk, struct code_group *group, uint64_t address,
                              const struct call_kind *kind, void *data);

/* The present thread's calls whose ends are awaited, outermost first. */
const struct tracked_call *call_tracker_calls(struct walk *walk, size_t *count);

/* An observer's `end_thread`; and what its walk's `finish` must call, which closes the points too. */
void call_tracker_end_thread(void *context, struct observed_thread *thread);
void call_tracker_close(struct walk *walk);
