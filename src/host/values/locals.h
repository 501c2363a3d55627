/* The entries that a function declares, as they are in scope at one of its instructions. */
#pragma once

#include "host/base/heap.h"
#include "host/values/dies.h"

struct die_list {
    Dwarf_Die *items;
    size_t count;
    size_t capacity;
};

/* Parameters, variables and types, each block's in their order, and the innermost block first. Those that
 * optimisation dropped from this copy of the function are among them. The caller frees the array. */
struct die_list locals_at(Dwarf_Die *function, uint64_t offset);
