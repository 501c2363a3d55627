/* Finds what a name means. The search goes outwards: the function's blocks, the members of `this`, the
 * namespaces and classes around the function, its source file, its module, and the process's other modules.
 */
#pragma once

#include "host/values/operators.h"

struct value names_value_of_variable(struct binder *binder, struct placed_module code, Dwarf_Die *variable);

/* These note no failure. `file` and `keyword` may be NULL. */
bool names_find_value(struct binder *binder, const char *file, const char *name, struct value *value);
struct type *names_find_type(struct binder *binder, const char *keyword, const char *name);

/* Whether it is a type's name that no nearby value hides. */
bool names_is_type(struct binder *binder, const char *name);

/* A static member of a class or its bases. */
bool names_find_static_member(struct binder *binder, struct type *type, const char *name,
                              struct value *value);

/* The name of a value that is spelled nearly the same, or NULL. */
const char *names_suggest(struct binder *binder, const char *name);
