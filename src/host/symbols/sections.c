#include "host/symbols/sections.h"

#include <gelf.h>

#include "host/symbols/module_state.h"
#include "host/symbols/spelling.h"

#define STUB_BYTES 16
#define SHORT_STUB_BYTES 8

/* jmp *DISTANCE(%rip) */
static const uint8_t jump_through_slot[] = {0xff, 0x25};

Elf_Scn *sections_find_type(Elf *elf, uint32_t type) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header != NULL && header->sh_type == type) {
            return section;
        }
    }
    return NULL;
}

static const char *name_of(Elf *elf, Elf_Scn *section) {
    const Elf64_Shdr *header = elf64_getshdr(section);
    size_t names;
    const char *name = header != NULL && elf_getshdrstrndx(elf, &names) == 0
                           ? elf_strptr(elf, names, header->sh_name)
                           : NULL;
    return name != NULL ? name : "";
}

Elf_Scn *sections_find_name(Elf *elf, const char *name) {
    Elf_Scn *section = elf_nextscn(elf, NULL);
    while (section != NULL && strcmp(name_of(elf, section), name) != 0) {
        section = elf_nextscn(elf, section);
    }
    return section;
}

Elf_Scn *sections_code_at(Elf *elf, uint64_t offset) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header != NULL && (header->sh_flags & SHF_EXECINSTR) != 0 &&
            offset - header->sh_addr < header->sh_size) {
            return section;
        }
    }
    return NULL;
}

bool sections_is_stub_at(struct module *module, uint64_t offset) {
    const char *name =
        module == NULL ? "" : name_of(module->file.elf, sections_code_at(module->file.elf, offset));
    return strncmp(name, ".plt", 4) == 0 || strcmp(name, ".iplt") == 0;
}

/* The slot of an indirect function in the same module names only its resolver. */
static const char *name_in_relocation(struct module *module, size_t table, const GElf_Rela *relocation) {
    Elf *elf = module->file.elf;
    if (GELF_R_TYPE(relocation->r_info) == R_X86_64_IRELATIVE) {
        const struct elf_symbol *resolver =
            symbol_table_at(symbol_table_fullest(module), (uint64_t)relocation->r_addend);
        return resolver == NULL ? NULL : resolver->name;
    }
    Elf_Scn *symbols = elf_getscn(elf, table);
    GElf_Sym symbol;
    return gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol) == NULL
               ? NULL
               : elf_strptr(elf, elf64_getshdr(symbols)->sh_link, symbol.st_name);
}

static const char *name_of_slot(struct module *module, uint64_t slot) {
    static const char *const names[] = {".rela.plt", ".rela.dyn"};
    for (size_t which = 0; which < COUNT_OF(names); which++) {
        Elf_Scn *section = sections_find_name(module->file.elf, names[which]);
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int index = 0; gelf_getrela(data, index, &relocation) != NULL; index++) {
            if (relocation.r_offset == slot) {
                return name_in_relocation(module, elf64_getshdr(section)->sh_link, &relocation);
            }
        }
    }
    return NULL;
}

bool sections_stub_at(struct module *module, uint64_t offset, struct symbol *symbol) {
    if (!sections_is_stub_at(module, offset)) {
        return false;
    }
    const Elf64_Shdr *header = elf64_getshdr(sections_code_at(module->file.elf, offset));
    const uint64_t size = header->sh_addralign == SHORT_STUB_BYTES ? SHORT_STUB_BYTES : STUB_BYTES;
    const uint64_t start = align_down(offset, size);
    const struct file_view code = module_bytes_at(module, start);
    const uint8_t *jump = code.size < size ? NULL
                                           : memmem(code.bytes, size - sizeof(uint32_t), jump_through_slot,
                                                    sizeof jump_through_slot);
    if (jump == NULL) {
        return false;
    }
    const uint8_t *distance = jump + sizeof jump_through_slot;
    const uint64_t next = start + (uint64_t)(distance - code.bytes) + sizeof(uint32_t);
    const char *name = name_of_slot(module, next + (uint64_t)(int64_t)(int32_t)load_u32(distance));
    if (name == NULL) {
        return false;
    }
    char buffer[LONGEST_NAME];
    *symbol = (struct symbol){
        .name = pool_take_text(&module->pool, heap_format("%s@plt", spelling_demangle(name, buffer))),
        .offset = start,
        .size = size,
        .is_function = true};
    return true;
}
