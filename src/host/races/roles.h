/* Tells atomic accesses from plain ones. On x86 both are the same `mov`, so this goes by the frames that were
 * inlined there, the statement in the source, and the types in its unit. */
#pragma once

#include "host/races/catalog.h"

/* Sets its role and order, and what goes with them. For a call, the order is that of an atomic operation in
 * the callee. */
void roles_study(struct catalog *catalog, struct racer *racer);
