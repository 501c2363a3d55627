/* What places.c knows of a scope, for the rest of host/symbols. */
#pragma once

#include "host/symbols/units.h"

/* As gdb's backtrace has it, or NULL. */
const char *scope_name(struct function_scope *scope);

/* Its place among those at an offset. If it has no code there, a place at the line of its declaration. */
const struct place *scope_place(struct function_scope *scope, uint64_t offset);

const struct place *place_outermost(const struct place *place);
