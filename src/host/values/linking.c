#include "host/values/linking.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "host/symbols/dwarf_access.h"
#include "host/symbols/link_maps.h"
#include "host/symbols/thread_locals.h"

struct thread_block {
    uint64_t bias;
    uint64_t module_id_symbol;
    uint64_t static_offset_symbol;
};

/* The contents of the next section of a type, or NULL. */
static Elf_Data *next_section(Elf *elf, Elf_Scn **section, uint32_t type, GElf_Shdr *header) {
    while ((*section = elf_nextscn(elf, *section)) != NULL) {
        if (gelf_getshdr(*section, header) != NULL && header->sh_type == type) {
            return elf_getdata(*section, NULL);
        }
    }
    return NULL;
}

static bool is_executable(struct module *module) {
    GElf_Ehdr file;
    if (gelf_getehdr(module_elf(module), &file) != NULL && file.e_type == ET_EXEC) {
        return true;
    }
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    Elf_Data *data = next_section(module_elf(module), &section, SHT_DYNAMIC, &header);
    GElf_Dyn entry;
    for (int index = 0; gelf_getdyn(data, index, &entry) != NULL; index++) {
        if (entry.d_tag == DT_FLAGS_1) {
            return (entry.d_un.d_val & DF_1_PIE) != 0;
        }
    }
    return false;
}

static bool find_export(struct module *module, const char *name, GElf_Sym *symbol) {
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    Elf_Data *data = next_section(module_elf(module), &section, SHT_DYNSYM, &header);
    for (int index = 0; data != NULL && gelf_getsym(data, index, symbol) != NULL; index++) {
        const char *own = elf_strptr(module_elf(module), header.sh_link, symbol->st_name);
        if (symbol->st_shndx != SHN_UNDEF && own != NULL && strcmp(own, name) == 0) {
            return true;
        }
    }
    return false;
}

static void add_module(struct placed_modules *found, struct placed_module code) {
    VECTOR_EACH(known, found) {
        if (known->module == code.module) {
            return;
        }
    }
    if (code.module != NULL) {
        VECTOR_PUSH(found, code);
    }
}

static unsigned rank_of(struct module *module) {
    return is_executable(module) ? 0 : module_is_of_system(module) ? 2 : 1;
}

struct placed_modules linking_modules(const struct scope *scope) {
    struct placed_modules found = {0};
    add_module(&found, scope->code);
    for (unsigned rank = 0; rank < 3 && scope->mappings != NULL; rank++) {
        for (size_t index = 0; index < scope->mappings->count; index++) {
            const struct mapping *mapping = &scope->mappings->entries[index];
            if (mapping->kind != MAPPING_FILE || (mapping->protection & PROT_EXEC) == 0) {
                continue;
            }
            struct placed_module code = modules_place(scope->modules, mapping);
            if (code.module != NULL && rank_of(code.module) == rank) {
                add_module(&found, code);
            }
        }
    }
    return found;
}

bool linking_find_copy(const struct scope *scope, struct module *library, const char *name,
                       uint64_t *address) {
    GElf_Sym symbol;
    if (is_executable(library) || !find_export(library, name, &symbol) ||
        GELF_ST_VISIBILITY(symbol.st_other) != STV_DEFAULT) {
        return false;
    }
    bool is_found = false;
    struct placed_modules loaded = linking_modules(scope);
    VECTOR_EACH(code, &loaded) {
        if (is_executable(code->module) && find_export(code->module, name, &symbol) &&
            GELF_ST_TYPE(symbol.st_info) == STT_OBJECT) {
            *address = code->bias + symbol.st_value;
            is_found = true;
        }
    }
    free(loaded.items);
    return is_found;
}

static bool find_thread_segment(struct module *module, GElf_Phdr *segment) {
    for (int index = 0; gelf_getphdr(module_elf(module), index, segment) != NULL; index++) {
        if (segment->p_type == PT_TLS) {
            return true;
        }
    }
    return false;
}

bool linking_correct_thread_offset(struct module *module, uint64_t *offset) {
    GElf_Phdr segment;
    if (!find_thread_segment(module, &segment)) {
        return false;
    }
    bool is_offset = *offset < segment.p_memsz;
    bool is_address = *offset - segment.p_vaddr < segment.p_memsz;
    *offset -= is_address ? segment.p_vaddr : 0;
    return is_offset != is_address;
}

/* A block's distance from the thread pointer is the same in all threads for the executable, and for a library
 * whose own code finds it in a slot that the linker fills. Otherwise this returns NULL. */
static const struct term *fixed_distance(struct arena *arena, struct placed_module code) {
    Elf *elf = module_elf(code.module);
    GElf_Phdr segment;
    if (is_executable(code.module) && find_thread_segment(code.module, &segment)) {
        return term_word(arena, thread_locals_executable_distance(&segment));
    }
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    for (Elf_Data *data; (data = next_section(elf, &section, SHT_RELA, &header)) != NULL;) {
        GElf_Rela slot;
        for (int index = 0; gelf_getrela(data, index, &slot) != NULL; index++) {
            if (slot.r_info == GELF_R_INFO(STN_UNDEF, R_X86_64_TPOFF64)) {
                const struct term *filled =
                    term_load(arena, FORMAT_WORD, term_word(arena, code.bias + slot.r_offset));
                return term_operate_with(arena, OPERATION_SUBTRACT, filled, (uint64_t)slot.r_addend);
            }
        }
    }
    return NULL;
}

const struct term *linking_thread_block(struct arena *arena, const struct scope *scope,
                                        struct placed_module code) {
    const struct term *thread_pointer = term_register(arena, FS_BASE);
    const struct term *distance = fixed_distance(arena, code);
    if (distance != NULL) {
        return term_choose(arena, thread_pointer,
                           term_operate(arena, OPERATION_ADD, thread_pointer, distance),
                           term_problem(arena, PROBLEM_NO_THREAD_STORAGE));
    }
    struct thread_block block = {.bias = code.bias};
    struct placed_modules loaded = linking_modules(scope);
    VECTOR_EACH(other, &loaded) {
        struct symbol symbol;
        if (block.module_id_symbol == 0 &&
            places_find_symbol(other->module, THREAD_LOCALS_MODULE_ID_SYMBOL, &symbol)) {
            block.module_id_symbol = other->bias + symbol.offset;
        }
        if (block.static_offset_symbol == 0 &&
            places_find_symbol(other->module, THREAD_LOCALS_STATIC_OFFSET_SYMBOL, &symbol)) {
            block.static_offset_symbol = other->bias + symbol.offset;
        }
    }
    free(loaded.items);
    return term_make(arena, (struct term){.kind = TERM_THREAD_BLOCK,
                                          .format = FORMAT_WORD,
                                          .operands = {thread_pointer},
                                          .detail = ARENA_COPY(arena, &block)});
}

uint64_t linking_find_thread_block(const struct thread_block *block, const struct program *program,
                                   uint64_t thread_pointer) {
    struct thread_locals_layout layout = {thread_locals_read_offset(program, block->module_id_symbol),
                                          thread_locals_read_offset(program, block->static_offset_symbol)};
    uint64_t start = 0;
    struct loaded_libraries loaded = link_maps_read(program);
    VECTOR_EACH(library, &loaded.libraries) {
        if (library->bias == block->bias) {
            start = thread_locals_block(program, layout, thread_pointer, library->link_map);
        }
    }
    loaded_libraries_free(&loaded);
    return start;
}
