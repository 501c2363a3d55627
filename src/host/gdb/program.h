/* What the debuggee's memory says about the program that it holds. The memory may be corrupt. */
#pragma once

#include <elf.h>
#include <limits.h>

#include "host/replay/debuggee.h"

/* These read as zero, or as empty, what is not there. */
uint64_t program_word(struct debuggee *debuggee, uint64_t address);
void program_path(struct debuggee *debuggee, uint64_t address, char path[PATH_MAX]);
uint64_t program_auxiliary_value(const struct debuggee *debuggee, uint64_t type);

/* The id of the file that is mapped at `address`, or 0. */
uint32_t program_file_at(const struct debuggee *debuggee, uint64_t address);

/* One of the executable's program headers, with p_vaddr moved to where it is loaded. */
bool program_find_segment(struct debuggee *debuggee, uint32_t type, Elf64_Phdr *segment);

/* The id of the dynamic linker and the path that the executable gives for it, or 0. */
uint32_t program_linker(struct debuggee *debuggee, char path[PATH_MAX]);
