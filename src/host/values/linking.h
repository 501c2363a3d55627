/* What the dynamic linker has done to the addresses of variables: given each thread its own, or had a library
 * use the executable's copy. */
#pragma once

#include "host/symbols/program.h"
#include "host/values/scope.h"
#include "host/values/terms.h"

struct placed_modules {
    struct placed_module *items;
    size_t count;
    size_t capacity;
};

/* Those with code in the process: the scope's own first, then the executable, and the system's last. The
 * caller frees the array.
 */
struct placed_modules linking_modules(const struct scope *scope);

/* Whether the executable has taken over a variable that a library exports. */
bool linking_find_copy(const struct scope *scope, struct module *library, const char *name,
                       uint64_t *address);

/* The start of a module's thread-local variables for the frame's thread. */
const struct term *linking_thread_block(struct arena *arena, const struct scope *scope,
                                        struct placed_module code);

/* In split debug information gcc 12 gives a thread-local variable's address in the file, and not its offset
 * in the block. This leaves the offset, or returns false if the number could be either. */
bool linking_correct_thread_offset(struct module *module, uint64_t *offset);

/* Evaluates a TERM_THREAD_BLOCK. Returns 0 if the thread has no such block. */
struct thread_block;
uint64_t linking_find_thread_block(const struct thread_block *block, const struct program *program,
                                   uint64_t thread_pointer);
