/* Prints a binding twice: directly, and from only what its capture plan has collected. */
#pragma once

#include "host/values/expression.h"

struct printed {
    char *text; /* the caller's to free */
    bool is_captured;
    bool has_condition;
};

/* Aborts if the plan's text differs, or the compiled condition does. */
struct printed captured_print(const struct binding *binding, const struct program *program,
                              const struct frame *frame);
