/* Spells a type as gdb's `whatis` does. */
#pragma once

#include "host/values/types.h"

/* The result lasts as long as the pool, and is safe to print. */
const char *type_name(struct pool *pool, const struct type *type);
