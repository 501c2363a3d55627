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

/* Keeps `size` bytes of memory, or as many of them as can be read; with `is_string`, only up to and including
 * the first NUL. */
typedef void agent_collector(void *context, uint64_t address, size_t size, bool is_string);

/* Runs each of such a series for its trace operations. One that fails is left where it failed. */
void agent_collect(const uint8_t *code, size_t size, const struct agent_target *target,
                   agent_collector *collect);
