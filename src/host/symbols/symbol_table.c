#include "host/symbols/symbol_table.h"

#include <gelf.h>

#include "host/symbols/debug_information.h"

#define VERSION_IS_HIDDEN 0x8000

struct named_symbol {
    const char *name;
    struct elf_symbol *symbol;
};

/* Of a function's aliases, the one that programs call is global, current, and has no underscore in front. */
static uint8_t rank_of(const GElf_Sym *symbol, const char *name, bool is_old_version) {
    return (uint8_t)(16 * (symbol->st_size != 0) + 8 * (GELF_ST_BIND(symbol->st_info) != STB_LOCAL) +
                     4 * !is_old_version + 2 * (*name != '_') +
                     (GELF_ST_BIND(symbol->st_info) == STB_GLOBAL));
}

static void add_symbol(struct module *module, struct symbol_table *table, const GElf_Sym *symbol,
                       const char *name, bool is_old_version) {
    const uint8_t type = GELF_ST_TYPE(symbol->st_info);
    if (name == NULL || *name == '\0' || symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS ||
        type == STT_SECTION || type == STT_FILE) {
        return;
    }
    const char *version = strchr(name, '@');
    if (version != NULL) {
        is_old_version = version[1] != '@';
        name = pool_copy_text(&module->pool, name, (size_t)(version - name));
    }
    VECTOR_PUSH(&table->symbols, (struct elf_symbol){.offset = symbol->st_value,
                                                     .size = symbol->st_size,
                                                     .name = name,
                                                     .type = type,
                                                     .rank = rank_of(symbol, name, is_old_version)});
}

static bool read_section(struct module *module, struct symbol_table *table, Elf *elf, uint32_t type) {
    Elf_Scn *section = elf_section_of_type(elf, type);
    Elf_Data *data = elf_getdata(section, NULL);
    if (data == NULL) {
        return false;
    }
    Elf_Data *versions =
        type == SHT_DYNSYM ? elf_getdata(elf_section_of_type(elf, SHT_GNU_versym), NULL) : NULL;
    const size_t strings = elf64_getshdr(section)->sh_link;
    GElf_Sym symbol;
    for (int index = 1; gelf_getsym(data, index, &symbol) != NULL; index++) {
        GElf_Versym version = 0;
        gelf_getversym(versions, index, &version);
        add_symbol(module, table, &symbol, elf_strptr(elf, strings, symbol.st_name),
                   (version & VERSION_IS_HIDDEN) != 0);
    }
    return true;
}

struct symbol_table *symbol_table_own(struct module *module) {
    struct symbol_table *table = module->own_symbols;
    if (!table->is_read) {
        table->is_read = true;
        table->is_complete = read_section(module, table, module->file.elf, SHT_SYMTAB);
        /* `strip` can leave a table with just a few names in it. */
        const Elf64_Shdr *all = elf64_getshdr(elf_section_of_type(module->file.elf, SHT_SYMTAB));
        const Elf64_Shdr *dynamic = elf64_getshdr(elf_section_of_type(module->file.elf, SHT_DYNSYM));
        if (dynamic != NULL && (!table->is_complete || all->sh_size < dynamic->sh_size)) {
            table->is_complete = false;
            read_section(module, table, module->file.elf, SHT_DYNSYM);
        }
    }
    return table;
}

struct symbol_table *symbol_table_fullest(struct module *module) {
    struct symbol_table *table = module->separate_symbols;
    if (!table->is_read) {
        table->is_read = true;
        table->is_complete = !symbol_table_own(module)->is_complete && module_separate_file(module) != NULL &&
                             read_section(module, table, module->separate.elf, SHT_SYMTAB);
    }
    return table->is_complete ? table : symbol_table_own(module);
}

bool elf_symbol_is_function(const struct module *module, const struct elf_symbol *symbol) {
    return (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC || symbol->type == STT_NOTYPE) &&
           module_has_code_at(module, symbol->offset);
}

static int compare_symbols(const void *left, const void *right) {
    const struct elf_symbol *a = left;
    const struct elf_symbol *b = right;
    if (a->offset != b->offset) {
        return compare_numbers(a->offset, b->offset);
    }
    if (a->rank != b->rank) {
        return a->rank - b->rank;
    }
    const int shorter = compare_numbers(strlen(b->name), strlen(a->name));
    return shorter != 0 ? shorter : strcmp(b->name, a->name);
}

static void sort_by_offset(struct symbol_table *table) {
    table->is_sorted = true;
    VECTOR_EACH(symbol, &table->symbols) {
        if (symbol->type != STT_TLS) {
            VECTOR_PUSH(&table->by_offset, *symbol);
        }
    }
    VECTOR_SORT(&table->by_offset, compare_symbols);
    uint64_t reach = 0;
    VECTOR_EACH(symbol, &table->by_offset) {
        symbol->reach = reach = max_u64(reach, symbol->offset + symbol->size);
    }
}

/* Assembly often gives a function no size. It then goes up to the next symbol, if none can be missing. */
struct elf_symbol *symbol_table_at(struct symbol_table *table, uint64_t offset) {
    if (!table->is_sorted) {
        sort_by_offset(table);
    }
    const size_t count = SORTED_COUNT_UP_TO(&table->by_offset, offset);
    for (size_t index = count; index > 0 && table->by_offset.items[index - 1].reach > offset; index--) {
        struct elf_symbol *symbol = &table->by_offset.items[index - 1];
        if (offset - symbol->offset < symbol->size) {
            return symbol;
        }
    }
    struct elf_symbol *last = count == 0 ? NULL : &table->by_offset.items[count - 1];
    return last != NULL && last->size == 0 && (last->offset == offset || table->is_complete) ? last : NULL;
}

/* Most symbols of a large program are members of something, and are seldom what is wanted. */
static bool is_nested_name(const char *name) {
    return name[0] == '_' && (name[1] == 'R' || (name[1] == 'Z' && name[2] >= 'A' && name[2] <= 'Z'));
}

static void index_names(struct module *module, struct symbol_table *table, bool are_nested) {
    table->has_names[are_nested] = true;
    VECTOR_EACH(symbol, &table->symbols) {
        if (is_nested_name(symbol->name) != are_nested) {
            continue;
        }
        struct named_symbol *named = pool_allocate(&module->pool, sizeof *named);
        *named = (struct named_symbol){symbol->name, symbol};
        const struct named_symbol *replaced = table_put_named(&table->by_name, named);
        if (replaced != NULL && replaced->symbol->rank >= symbol->rank) {
            named->symbol = replaced->symbol;
        }
    }
}

struct elf_symbol *symbol_table_find(struct module *module, struct symbol_table *table, const char *name) {
    if (!table->has_names[is_nested_name(name)]) {
        index_names(module, table, is_nested_name(name));
    }
    const struct named_symbol *found = table_find_name(&table->by_name, name);
    return found == NULL ? NULL : found->symbol;
}

void symbol_table_free(struct symbol_table *table) {
    free(table->symbols.items);
    free(table->by_offset.items);
    table_free(&table->by_name);
}
