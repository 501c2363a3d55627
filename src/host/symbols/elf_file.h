/* An ELF file that is mapped and holds no descriptor, and its sections. Private to host/symbols. */
#pragma once

#include <elfutils/libdw.h>

#include "host/base/whole_file.h"

struct elf_file {
    Elf *elf; /* NULL if there is none */
    Dwarf *dwarf;
    const char *path;
};

/* Closes the descriptor, which may be -1. Returns NULL unless it is a file for x86-64. */
Elf *elf_from_descriptor(int descriptor);
struct file_view elf_contents(Elf *elf);
void elf_file_close(struct elf_file *file);

/* These return NULL if there is none, or if `elf` is NULL. */
Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type);
Elf_Scn *elf_section_named(Elf *elf, const char *name);
Elf_Scn *elf_section_with_code_at(Elf *elf, uint64_t offset);

/* Empty if it has none. */
const char *elf_section_name(Elf *elf, Elf_Scn *section);
