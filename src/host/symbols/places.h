/* From a module's code to its source. Answers are kept, so asking again costs one look in a table. */
#pragma once

#include "host/symbols/modules.h"

/* Where one function, which may have been inlined, stands at some instruction. */
struct place {
    const char *function; /* demangled, qualified, and without parameters; or NULL */
    const char *file;     /* joined to the directory of compilation; or NULL */
    uint32_t line;        /* or 0 */
    /* Tells apart the functions of a module, and each inlined copy from the others. 0 if none is known. */
    uint64_t instance;
    const struct place *outer;    /* what it was inlined into, at the line of that call; or NULL */
    struct function_scope *scope; /* private to host/symbols */
};

/* The innermost. It is never NULL, even if `module` is. For a return address, ask about the byte before. */
const struct place *places_at(struct module *module, uint64_t offset) __attribute__((returns_nonnull));

/* In the function that has an offset, the first instruction at which its parameters can be read; or 0. */
uint64_t places_body_at(struct module *module, uint64_t offset);

struct symbol {
    const char *name; /* demangled */
    uint64_t offset;
    uint64_t size;
    bool is_function;
    bool is_indirect;     /* an IFUNC: the code at `offset` only chooses the function */
    bool is_thread_local; /* `offset` is within the module's block of thread-local storage */
};

/* The function or variable whose symbol covers an offset. */
bool places_symbol_at(struct module *module, uint64_t offset, struct symbol *symbol);

/* By the exact name in the symbol table, less any version. Only definitions count. A stripped file's table is
 * also sought in its debug file, unless module_is_of_system(). */
bool places_find_symbol(struct module *module, const char *name, struct symbol *symbol);

/* Every stretch of code that has a line, in no order. Code that the linker discarded is left out. */
typedef void line_visitor(void *context, uint64_t start, uint64_t end, const char *file, uint32_t line);
void places_each_line(struct module *module, line_visitor *visit, void *context);
