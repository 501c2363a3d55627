/* Shorthand for reading debug information entries. An attribute may be inherited from an entry's origin. */
#pragma once

#include <dwarf.h>

#include "host/symbols/dwarf_access.h"

/* Of entries within entries, and of entries that stand for others. */
#define DIE_MOST_DEPTH 64

#define FOR_EACH_CHILD(child, parent)                                                                        \
    for (Dwarf_Die child, *more_##child = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL;              \
         more_##child != NULL; more_##child = dwarf_siblingof(&(child), &(child)) == 0 ? &(child) : NULL)

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
uint64_t die_number_or(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);
bool die_is_named(Dwarf_Die *die, const char *name);

/* The name of its symbol, or NULL. */
const char *die_symbol_name(Dwarf_Die *die);

/* The same for all the inlined and optimised copies of one declaration. */
Dwarf_Die die_origin(Dwarf_Die *die);
const void *die_identity(Dwarf_Die *die);

/* Where a function is entered, or 0. */
uint64_t die_entry(Dwarf_Die *function);

enum language { LANGUAGE_C, LANGUAGE_CPP, LANGUAGE_RUST };
enum language die_language(Dwarf_Die *die);

/* Only the signed forms are extended by their sign. */
bool attribute_constant(Dwarf_Attribute *attribute, __int128 *constant);
