/* Loads the members and sizes of structures and arrays, once they are wanted. */
#pragma once

#include "host/values/types.h"

/* Returns the real type, with its size and members. */
struct type *layout_load(struct types *types, struct type *type);

/* Loads all that printing a value of the type needs. */
void layout_prepare(struct types *types, struct type *type);
