/* From what a user calls a function or a line to a module's code. */
#pragma once

#include "host/base/heap.h"
#include "host/symbols/places.h"

/* An instruction at which a call begins, or a line does. */
struct code_point {
    uint64_t offset;
    /* The function that was meant, among places_at(offset) and those outside it. Its names are in scope. An
     * inlined copy can begin at an instruction that is not its own, and then only `place->outer` is among
     * them. */
    const struct place *place;
    bool is_inlined;
    /* For a function: the first instruction at which its parameters can be read. In unoptimised code that is
     * past the prologue. A tail call or loop may come back to either. */
    uint64_t body;
    /* For one that is not inlined: the end of the stretch of its code that begins at `offset`. */
    uint64_t end;
    bool never_returns;
    uint32_t line; /* for a line: the one that was found, which may be later than the one asked for */
};

struct code_points {
    struct code_point *items;
    size_t count;
    size_t capacity;
};

/* Each appends what it finds. A pattern is a name or a glob, as `name`, `Class::name` with any outer scopes
 * and template arguments left out, or the linker's name. Inlined copies, clones such as `name.isra.0` and the
 * choices of an indirect function count; cold parts and entries of the PLT do not. */
void lookup_functions(struct module *module, const char *pattern, struct code_points *found);

/* Every function in the file's own symbol table, by the linker's name. An indirect one comes once for each of
 * its choices, with a size of 0. */
typedef void entry_visitor(void *context, const char *name, uint64_t offset, uint64_t size);
void lookup_each_entry(struct module *module, entry_visitor *visit, void *context);

/* Whether the file's own symbol table has such a function. It opens no debug information. */
bool lookup_has_symbol(struct module *module, const char *pattern);

/* `file` is any trailing part of a path. As in gdb, there is one point in each function and inlined copy that
 * has the line, and a line without code stands for the next that has some. */
void lookup_line(struct module *module, const char *file, uint32_t line, struct code_points *found);

/* For suggesting what was meant. */
enum name_kind { NAMES_OF_FUNCTIONS, NAMES_OF_FILES, NAMES_OF_VARIABLES };
typedef void name_visitor(void *context, const char *name);
void lookup_each_name(struct module *module, enum name_kind kind, name_visitor *visit, void *context);
