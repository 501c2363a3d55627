/* Turns DWARF's location expressions into terms, by running them with terms on the stack in place of numbers.
 */
#pragma once

#include "host/values/dies.h"
#include "host/values/scope.h"
#include "host/values/terms.h"

/* An instruction at which locations are wanted. */
struct site {
    struct arena *arena;
    const struct scope *scope;
    struct placed_module code;
    bool has_function;
    Dwarf_Die function; /* the one that is not inlined */
    unsigned depth;     /* of locations that refer to others */
    unsigned steps;
};

struct site site_of_scope(struct arena *arena, const struct scope *scope);

/* For the variables that a module has outside any function. */
struct site site_of_module(const struct site *site, struct placed_module code);

/* The detail of a TERM_ENTRY_VALUE: something that was passed to a function. */
struct passed_value {
    struct placed_module code;
    Dwarf_Die function;
    const void *parameter; /* its die_identity, or NULL if it is known by its register */
    uint64_t dwarf_register;
    bool is_pointee; /* what is wanted is what it then pointed to */
};

struct storage location_of_variable(struct site *site, Dwarf_Die *variable);

/* The number that an attribute gives: a constant, an expression's result, or a variable's value. */
const struct term *location_compute(struct site *site, Dwarf_Attribute *attribute);

/* Whether an attribute's expression only names a register. */
bool location_is_register(Dwarf_Attribute *attribute, uint64_t *dwarf_register);

/* Returns false unless the entry is a base type that a term can hold. */
bool location_format_of_type(Dwarf_Die *type, struct format *format);
