/* The words at the top of a new image's stack: the count of arguments, two lists that end with NULL, and the
 * auxiliary vector. */
#pragma once

#include "host/base/heap.h"

struct start_stack {
    VECTOR(uint64_t) words;
    size_t auxiliary; /* the index of the vector's first word */
};

/* `memory` is the process's file in /proc. The caller frees the words, even after a failure. */
bool start_stack_read(struct start_stack *stack, int memory, uint64_t address);
bool start_stack_write(const struct start_stack *stack, int memory, uint64_t address);
