/* Finds and opens what describes a module: in the file itself, in a packed trace, on this machine, or from a
 * debuginfod server, in that order. Private to host/symbols. */
#pragma once

#include "host/symbols/module_state.h"

/* Closes the descriptor, which may be -1. Returns NULL unless it is a file for x86-64. */
Elf *elf_from_descriptor(int descriptor);
struct file_view elf_contents(Elf *elf);
void elf_file_close(struct elf_file *file);

/* The separate debug file, with nothing unpacked yet; or NULL. */
Elf *module_separate_file(struct module *module);
