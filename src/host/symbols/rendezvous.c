#include "host/symbols/rendezvous.h"

#include <gelf.h>
#include <string.h>

#include "host/symbols/elf_file.h"

static uint64_t find_symbol(Elf *elf, uint32_t table_type) {
    Elf_Scn *table = elf_section_of_type(elf, table_type);
    Elf_Data *data = table == NULL ? NULL : elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int index = 0; data != NULL && gelf_getsym(data, index, &symbol) != NULL; index++) {
        const char *name = elf_strptr(elf, elf64_getshdr(table)->sh_link, symbol.st_name);
        if (symbol.st_shndx != SHN_UNDEF && name != NULL && strcmp(name, "_r_debug") == 0) {
            return symbol.st_value;
        }
    }
    return 0;
}

static uint64_t find_offset(Elf *elf) {
    uint64_t value = find_symbol(elf, SHT_DYNSYM);
    value = value != 0 ? value : find_symbol(elf, SHT_SYMTAB);
    GElf_Phdr segment;
    for (int index = 0; value != 0 && gelf_getphdr(elf, index, &segment) != NULL; index++) {
        if (segment.p_type == PT_LOAD) {
            return value - page_down(segment.p_vaddr);
        }
    }
    return 0;
}

uint64_t rendezvous_find(struct rendezvous_cache *cache, struct trace *trace, const struct program *program) {
    uint64_t base = program_auxiliary_value(program, AT_BASE);
    base = base != 0 ? base : page_down(program_auxiliary_value(program, AT_PHDR));
    const uint32_t id = program_file_at(program, base);
    if (id != cache->file) {
        const struct trace_file *file = id == 0 ? NULL : trace_check_file(trace, id);
        Elf *elf = file == NULL ? NULL : elf_from_descriptor(trace_open_file(trace, file));
        *cache = (struct rendezvous_cache){id, elf == NULL ? 0 : find_offset(elf)};
        elf_end(elf);
    }
    return cache->offset == 0 ? 0 : base + cache->offset;
}
