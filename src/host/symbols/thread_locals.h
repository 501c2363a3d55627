/* Where a thread keeps the thread-local variables of the executable and of each library. */
#pragma once

#include "host/symbols/program.h"

/* By these symbols glibc tells debuggers where two private fields of a link_map lie. */
#define THREAD_LOCALS_MODULE_ID_SYMBOL "_thread_db_link_map_l_tls_modid"
#define THREAD_LOCALS_STATIC_OFFSET_SYMBOL "_thread_db_link_map_l_tls_offset"

/* The offsets of those fields. While either is 0, only the executable's variables can be found. */
struct thread_locals_layout {
    uint32_t module_id;
    uint32_t static_offset;
};

/* The offset that is given at the address of one of the symbols, or 0. */
uint32_t thread_locals_read_offset(const struct program *program, uint64_t symbol);

/* What to add to a thread pointer to reach the executable's variables, given its PT_TLS. */
uint64_t thread_locals_executable_distance(const Elf64_Phdr *segment);

/* The start of a thread's variables for the file that `link_map` describes, which may be 0 for the
 * executable. Returns 0 if the thread has yet to allocate them. */
uint64_t thread_locals_block(const struct program *program, struct thread_locals_layout layout,
                             uint64_t thread_pointer, uint64_t link_map);
