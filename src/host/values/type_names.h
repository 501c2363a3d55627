/* Spells a type as gdb's `whatis` does. */
#pragma once

#include "host/values/types.h"

/* The result lasts as long as the arena, and is safe to print. */
const char *type_name(struct arena *arena, const struct type *type);
