/* A module's sections, and the stubs of its PLT, which have neither symbols nor, from some linkers, unwind
 * tables. Private to host/symbols. */
#pragma once

#include <libelf.h>

#include "host/symbols/places.h"

/* These return NULL if there is none, or if `elf` is NULL. */
Elf_Scn *sections_find_type(Elf *elf, uint32_t type);
Elf_Scn *sections_find_name(Elf *elf, const char *name);
Elf_Scn *sections_code_at(Elf *elf, uint64_t offset);

bool sections_is_stub_at(struct module *module, uint64_t offset);

/* Calls it `NAME@plt`, as gdb does. */
bool sections_stub_at(struct module *module, uint64_t offset, struct symbol *symbol);
