/* What a process's memory says about the program that it holds. The memory may be corrupt. */
#pragma once

#include <elf.h>
#include <limits.h>

#include "core/base/address_map.h"
#include "host/base/heap.h"

/* A process at one moment. This is all that host/symbols knows of a replay. */
struct program {
    /* Returns how many bytes it could read. */
    size_t (*read)(void *context, uint64_t address, void *bytes, size_t size);
    void *context;
    const struct byte_buffer *auxiliary_vector;
    const struct address_map *mappings; /* the id of a MAPPING_FILE is the trace's */
};

/* Returns false, noting no failure, unless all the bytes are there. */
bool program_read(const struct program *program, uint64_t address, void *bytes, size_t size);

/* These read as zero, or as empty, what is not there. */
uint64_t program_word(const struct program *program, uint64_t address);
void program_path(const struct program *program, uint64_t address, char path[PATH_MAX]);
uint64_t program_auxiliary_value(const struct program *program, uint64_t type);

/* The id of the file that is mapped at `address`, or 0. */
uint32_t program_file_at(const struct program *program, uint64_t address);

/* One of the executable's program headers, with p_vaddr moved to where it is loaded. */
bool program_find_segment(const struct program *program, uint32_t type, Elf64_Phdr *segment);

/* The id of the dynamic linker and the path that the executable gives for it, or 0. */
uint32_t program_linker(const struct program *program, char path[PATH_MAX]);
