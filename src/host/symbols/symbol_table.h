/* The functions and variables that an ELF file's symbol tables define. Private to host/symbols. */
#pragma once

#include "host/symbols/tables.h"

struct module;

struct elf_symbol {
    uint64_t offset;
    uint64_t size;
    const char *name;      /* the linker's, less any version */
    const char *demangled; /* NULL until it is wanted */
    uint64_t reach;        /* the furthest end of this one and those before it */
    uint8_t type;
    uint8_t rank; /* of several with one name or one offset, the highest is meant */
};

struct symbol_table {
    bool is_read;
    bool is_sorted;
    bool is_complete; /* it has more than the dynamic linker needs */
    VECTOR(struct elf_symbol) symbols;
    VECTOR(struct elf_symbol) by_offset;
    struct table by_name;
    bool has_names[2]; /* plain ones, and those nested in a class or namespace */
};

/* The table of the file itself. */
struct symbol_table *symbol_table_own(struct module *module);

/* That of the separate debug file instead, if the file is stripped and there is one. */
struct symbol_table *symbol_table_fullest(struct module *module);

struct elf_symbol *symbol_table_at(struct symbol_table *table, uint64_t offset);
struct elf_symbol *symbol_table_find(struct module *module, struct symbol_table *table, const char *name);
void symbol_table_free(struct symbol_table *table);

bool elf_symbol_is_function(const struct module *module, const struct elf_symbol *symbol);
