#include "host/record/supervisor/start_stack.h"

#include <elf.h>
#include <unistd.h>

#include "host/base/io.h"

/* Returns false if the vector's end has yet to be read. */
static bool trim(struct start_stack *stack) {
    const uint64_t *words = stack->words.items;
    size_t at = words[0] + 2;
    while (at < stack->words.count && words[at] != 0) {
        at++;
    }
    for (stack->auxiliary = ++at; at + 1 < stack->words.count; at += 2) {
        if (words[at] == AT_NULL) {
            stack->words.count = at + 2;
            return true;
        }
    }
    return false;
}

bool start_stack_read(struct start_stack *stack, int memory, uint64_t address) {
    *stack = (struct start_stack){0};
    do {
        const size_t more = (page_up(address + 1) - address) / sizeof(uint64_t);
        VECTOR_RESERVE(&stack->words, stack->words.count + more);
        if (!io_read_at(memory, stack->words.items + stack->words.count, more * sizeof(uint64_t), address)) {
            return false;
        }
        stack->words.count += more;
        address = page_up(address + 1);
    } while (!trim(stack));
    return true;
}

bool start_stack_write(const struct start_stack *stack, int memory, uint64_t address) {
    const size_t size = stack->words.count * sizeof(uint64_t);
    return pwrite(memory, stack->words.items, size, (off_t)address) == (ssize_t)size;
}
