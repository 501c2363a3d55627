#include "host/symbols/elf_file.h"

#include <unistd.h>

#include "host/base/io.h"

Elf *elf_from_descriptor(int descriptor) {
    if (descriptor < 0) {
        return NULL;
    }
    Elf64_Ehdr header;
    Elf *elf = NULL;
    if (io_read_at(descriptor, &header, sizeof header, 0) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
        header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB &&
        header.e_machine == EM_X86_64 && (header.e_phoff | header.e_shoff) % sizeof(uint64_t) == 0) {
        elf_version(EV_CURRENT);
        elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    }
    if (elf != NULL && (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0)) {
        elf_end(elf);
        elf = NULL;
    }
    close(descriptor);
    return elf;
}

struct file_view elf_contents(Elf *elf) {
    struct file_view view = {0};
    view.bytes = (const uint8_t *)elf_rawfile(elf, &view.size);
    return view;
}

void elf_file_close(struct elf_file *file) {
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    *file = (struct elf_file){0};
}

Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header != NULL && header->sh_type == type) {
            return section;
        }
    }
    return NULL;
}

const char *elf_section_name(Elf *elf, Elf_Scn *section) {
    const Elf64_Shdr *header = elf64_getshdr(section);
    size_t names;
    const char *name = header != NULL && elf_getshdrstrndx(elf, &names) == 0
                           ? elf_strptr(elf, names, header->sh_name)
                           : NULL;
    return name != NULL ? name : "";
}

Elf_Scn *elf_section_named(Elf *elf, const char *name) {
    Elf_Scn *section = elf_nextscn(elf, NULL);
    while (section != NULL && strcmp(elf_section_name(elf, section), name) != 0) {
        section = elf_nextscn(elf, section);
    }
    return section;
}

Elf_Scn *elf_section_with_code_at(Elf *elf, uint64_t offset) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header != NULL && (header->sh_flags & SHF_EXECINSTR) != 0 &&
            offset - header->sh_addr < header->sh_size) {
            return section;
        }
    }
    return NULL;
}
