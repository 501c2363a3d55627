/* What is known of a module so far. Private to host/symbols. Each part is filled in when it is first needed.
 */
#pragma once

#include "host/symbols/dwarf_access.h"
#include "host/symbols/elf_file.h"
#include "host/symbols/tables.h"
#include "host/trace/build_files.h"
#include "host/trace/debug_files.h"

struct modules {
    struct trace *trace;
    VECTOR(struct module_slot {
        bool is_tried;
        struct module *module;
    })
    by_id;
    VECTOR(struct module *) all;
    VECTOR(char *) complaints;
    bool has_tried_packed;
    struct debug_files packed;
    bool has_tried_built;
    struct build_files built;
    struct name_list debug_roots; /* searched before the system's; borrowed */
};

struct module {
    struct modules *modules;
    struct file_hash hash;
    struct pool pool;
    bool has_complained;

    struct elf_file file;
    const Elf64_Phdr *segments;
    size_t segment_count;
    uint64_t start, end; /* of all that is loaded */
    uint64_t code_start, code_end;
    const char *build_id;
    bool has_own_information;

    bool has_sought_separate, has_sought_dwarf;
    struct elf_file separate;
    struct elf_file common; /* what dwz took out of several files */
    Dwarf *dwarf;

    struct symbol_table *own_symbols, *separate_symbols;
    struct units *units;
    bool has_sought_cfi, has_globals;
    Dwarf_CFI *cfi;
    struct table places, unwind_rules, qualified_names, globals, calls;
};

/* Only a module's first complaint is kept. `problem` goes on from "the debug information of PATH". */
void module_complain(struct module *module, const char *problem, ...) PRINTF_LIKE(2);
/* Complains with libdw's last error. */
void module_complain_of_damage(struct module *module);

/* Code that the linker discarded is still described, at an address such as 0. */
static inline bool module_has_code_at(const struct module *module, uint64_t offset) {
    return offset >= module->code_start && offset < module->code_end;
}

/* The bytes from an offset to the end of its segment in the file. There may be none. */
struct file_view module_bytes_at(const struct module *module, uint64_t offset);
