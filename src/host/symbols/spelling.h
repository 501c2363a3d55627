/* How functions are spelled, by the linker and by a user. Private to host/symbols. */
#pragma once

#include "host/symbols/tables.h"

/* A name that would be longer is left as the linker has it. */
#define LONGEST_NAME (16 * KIB)

/* For C++ and Rust, without parameters or a hash. Returns `name` itself if it is not mangled. */
const char *spelling_demangle(const char *name, char buffer[LONGEST_NAME]);
const char *spelling_demangle_into(struct pool *pool, const char *name);

/* Without template arguments and ABI tags. Rust's `<Type as Trait>::name` becomes `Type::name`. */
const char *spelling_simplify(const char *name, char buffer[LONGEST_NAME]);

struct pattern {
    const char *text;
    bool is_glob;
    bool is_anchored; /* it began with `::` */
    bool has_arguments;
    char word[64]; /* which any name that matches must contain, even when it is mangled; may be empty */
};

struct pattern pattern_make(const char *text);

/* A quick test, which spares most names from being qualified or demangled. `name` may be NULL. */
bool pattern_may_match(const struct pattern *pattern, const char *name);

bool pattern_matches(const struct pattern *pattern, const char *qualified_name);

/* Also as it stands, and without a suffix such as `.isra.0`. */
bool pattern_matches_linker_name(const struct pattern *pattern, const char *name);
