/* The code that a question's function or location names, in all of a trace's files. It is found before any
 * replay, so that a wrong name is refused at once. */
#pragma once

#include "host/ask/engine/inquiry.h"
#include "host/symbols/lookup.h"

struct target {
    struct module *module;
    struct code_points points; /* outer functions come before those inlined into them */
};

struct targets {
    VECTOR(struct target) found;
    bool is_line;
};

/* `name` is a function or a glob, or with `may_be_line` FILE:LINE. Fails the inquiry if it names nothing. */
bool targets_find(struct targets *targets, struct inquiry *inquiry, const char *name, bool may_be_line);
void targets_free(struct targets *targets);

/* Those of a module, which may be NULL; there may be none. */
struct code_points targets_in(const struct targets *targets, const struct module *module);

/* Each module of the trace once. The caller frees the array. */
struct module_list {
    struct module **items;
    size_t count;
    size_t capacity;
};

struct module_list targets_modules(const struct inquiry *inquiry);

/* Notes that a module has no debug information, and what the answer therefore lacks. */
void targets_note_missing(struct inquiry *inquiry, struct module *module, const char *consequence);
