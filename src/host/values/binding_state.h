/* What a binding is, for the files that make, evaluate and compile one. */
#pragma once

#include "host/values/operators.h"

struct binding {
    struct arena arena;
    struct modules *modules;
    struct value value;
    const char *type_name;
    const struct term *contents; /* if its type has a format; or NULL */
    const struct term *number;   /* what binding_number gives, or NULL */
    const struct term *truth;    /* 1 if that is not zero */
    const struct term *size;     /* or NULL */
    bool is_pointer;
    struct value referent; /* the value, or what it refers to */
};
