/* The stack of a DWARF expression, with terms in place of numbers, and the operations that need nothing else.
 */
#pragma once

#include "host/values/dies.h"
#include "host/values/terms.h"

#define TERM_STACK_DEPTH 32

struct term_stack {
    struct arena *arena;
    size_t depth;
    const struct term *terms[TERM_STACK_DEPTH];
    uint32_t typed; /* a bit for each entry that has a type of its own */
    enum problem problem;
};

/* What has no type of its own is a word. */
void stack_push_as(struct term_stack *stack, const struct term *term, bool is_typed);
void stack_push(struct term_stack *stack, const struct term *term);
const struct term *stack_pop(struct term_stack *stack);

/* One that it does not know is a problem. */
void stack_operate(struct term_stack *stack, const Dwarf_Op *operation);
