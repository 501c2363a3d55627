/* A tree of calling contexts, by the names of their functions, with the instructions that were run in each.
 */
#pragma once

#include "host/ask/engine/inquiry.h"
#include "host/symbols/tables.h"

/* A function. The tree has one for each name and module. */
struct routine {
    const char *key;
    uint32_t id;
    uint32_t line; /* where it was first met */
    const char *name;
    const char *module;
    const char *file; /* may be empty */
};

struct context {
    uint64_t key; /* the ids of its parent and its routine */
    uint32_t id;
    uint32_t depth;
    struct context *parent; /* NULL for the root, which has no routine */
    const struct routine *routine;
    uint64_t instructions; /* its own */
    uint64_t calls;
};

struct call_tree {
    struct pool pool;
    struct table routines_by_key;
    struct table contexts_by_key;
    VECTOR(struct routine *) routines;
    VECTOR(struct context *) contexts; /* parents come first, and the root before all */
};

void call_tree_open(struct call_tree *tree);
void call_tree_close(struct call_tree *tree);

const struct routine *call_tree_routine(struct call_tree *tree, const char *name, const char *module,
                                        const char *file, uint32_t line);

/* As in a backtrace, `main` is outermost. Past DEEPEST_CONTEXT, calls count for their caller. */
#define DEEPEST_CONTEXT 1000
struct context *call_tree_child(struct call_tree *tree, struct context *parent,
                                const struct routine *routine);

/* Between the processes of one question. Merging adds to what the tree has. */
void call_tree_pack(const struct call_tree *tree, struct byte_buffer *packed);
void call_tree_merge(struct call_tree *tree, const uint8_t *packed);
