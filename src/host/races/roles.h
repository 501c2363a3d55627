/* Tells atomic accesses from plain ones. On x86 both are the same `mov`, so this goes by the frames that were
 * inlined there, the statement in the source, and the types in its unit. */
#pragma once

#include "host/races/catalog.h"

/* Sets its role and order, and what goes with them. For a call, the order is that of an atomic operation in
 * the callee. */
void roles_study(struct catalog *catalog, struct racer *racer);

/* Of several rows of the line table for one address, a place has the one that begins a statement, as gdb
 * would show. This has the last, which is the instruction's own; its line may be 0. */
struct place roles_own_line(const struct place *place, uint64_t offset);
