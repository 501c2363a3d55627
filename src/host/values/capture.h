/* Compiles bindings to agent expressions, which a replay process runs by itself in an innermost frame. A
 * value can then be printed later, from the registers and the memory that was collected. */
#pragma once

#include "host/values/expression.h"

/* Appends expressions, each after its length in a uint32_t, for agent_collect. They collect all the memory
 * that binding_print and binding_number would read, and set *needs_vectors if those read xmm registers.
 * Returns false, noting no failure, if that cannot be compiled. */
bool capture_plan(const struct binding *binding, struct byte_buffer *code, bool *needs_vectors);

/* The same for agent_conditions_hold: appends one expression, which is true if the binding's value is. */
bool capture_condition(const struct binding *binding, struct byte_buffer *code);

/* Appends one that is true if a register has a value. */
void capture_register_equals(enum register_index index, uint64_t value, struct byte_buffer *code);
