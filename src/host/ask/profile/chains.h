/* From an instruction to the functions that it counts for, and from those to a calling context. */
#pragma once

#include "host/ask/profile/call_tree.h"

#define REMEMBERED_CONTEXTS (1U << 14)

/* A function and those that it has been inlined into. */
struct chain {
    uint64_t key;
    const struct routine *routine;
    const struct chain *outer;
};

/* Begin with the first two members set. */
struct chains {
    struct call_tree *tree;
    bool wants_system; /* the distribution's debug information too */
    struct table by_parts;
    struct table by_place;
    struct remembered_context {
        const struct chain *chain;
        const struct context *caller;
        struct context *context;
    } remembered[REMEMBERED_CONTEXTS];
};

void chains_close(struct chains *chains);

/* Whether the instructions of one block of the module, which may be NULL, can have different chains. */
bool chains_have_inlining(const struct chains *chains, struct module *module);

const struct chain *chains_at(struct chains *chains, struct placed_module code, uint64_t address);
struct context *chains_context(struct chains *chains, struct context *caller, const struct chain *chain);
