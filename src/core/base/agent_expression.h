/* Evaluates gdb's agent expressions, the bytecode in which it hands over a breakpoint's condition. */
#pragma once

#include "core/base/registers.h"

/* Returns false if the memory cannot be read. */
typedef bool agent_memory_reader(void *context, uint64_t address, void *bytes, size_t size);

struct agent_target {
    const struct registers *registers;
    agent_memory_reader *read;
    void *context;
};

/* `conditions` is a series of expressions, each after its length in a uint32_t. Returns true if there are
 * none, or if any is true, is malformed, runs too long or needs what the target cannot give; gdb then decides
 * for itself. */
bool agent_conditions_hold(const uint8_t *conditions, size_t size, const struct agent_target *target);
