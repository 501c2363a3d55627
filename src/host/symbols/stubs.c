#include "host/symbols/stubs.h"

#include <gelf.h>

#include "host/symbols/spelling.h"
#include "host/symbols/symbol_table.h"

#define STUB_BYTES 16
#define SHORT_STUB_BYTES 8

/* jmp *DISTANCE(%rip) */
static const uint8_t jump_through_slot[] = {0xff, 0x25};

bool stubs_are_at(struct module *module, uint64_t offset) {
    const char *name = module == NULL ? ""
                                      : elf_section_name(module->file.elf,
                                                         elf_section_with_code_at(module->file.elf, offset));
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
        Elf_Scn *section = elf_section_named(module->file.elf, names[which]);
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

const char *stubs_name_at(struct module *module, uint64_t offset, uint64_t *start) {
    if (!stubs_are_at(module, offset)) {
        return NULL;
    }
    const Elf64_Shdr *header = elf64_getshdr(elf_section_with_code_at(module->file.elf, offset));
    const uint64_t size = header->sh_addralign == SHORT_STUB_BYTES ? SHORT_STUB_BYTES : STUB_BYTES;
    *start = align_down(offset, size);
    const struct file_view code = module_bytes_at(module, *start);
    const uint8_t *jump = code.size < size ? NULL
                                           : memmem(code.bytes, size - sizeof(uint32_t), jump_through_slot,
                                                    sizeof jump_through_slot);
    if (jump == NULL) {
        return NULL;
    }
    const uint8_t *distance = jump + sizeof jump_through_slot;
    const uint64_t next = *start + (uint64_t)(distance - code.bytes) + sizeof(uint32_t);
    const char *name = name_of_slot(module, next + (uint64_t)(int64_t)(int32_t)load_u32(distance));
    if (name == NULL) {
        return NULL;
    }
    char buffer[LONGEST_NAME];
    return pool_take_text(&module->pool, heap_format("%s@plt", spelling_demangle(name, buffer)));
}
