#include "host/symbols/program.h"

bool program_read(const struct program *program, uint64_t address, void *bytes, size_t size) {
    return program->read(program->context, address, bytes, size) == size;
}

uint64_t program_word(const struct program *program, uint64_t address) {
    uint64_t word;
    return program_read(program, address, &word, sizeof word) ? word : 0;
}

void program_path(const struct program *program, uint64_t address, char path[PATH_MAX]) {
    path[program->read(program->context, address, path, PATH_MAX - 1)] = '\0';
}

uint64_t program_auxiliary_value(const struct program *program, uint64_t type) {
    const struct byte_buffer *vector = program->auxiliary_vector;
    for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= vector->count; at += sizeof(Elf64_auxv_t)) {
        if (load_u64(vector->items + at) == type) {
            return load_u64(vector->items + at + offsetof(Elf64_auxv_t, a_un));
        }
    }
    return 0;
}

uint32_t program_file_at(const struct program *program, uint64_t address) {
    const struct mapping *mapping = address_map_find(program->mappings, address);
    return mapping != NULL && mapping->kind == MAPPING_FILE ? mapping->id : 0;
}

static bool read_segment(const struct program *program, uint32_t type, Elf64_Phdr *segment) {
    uint64_t table = program_auxiliary_value(program, AT_PHDR);
    uint64_t count = min_u64(program_auxiliary_value(program, AT_PHNUM), PN_XNUM);
    for (uint64_t index = 0; index < count; index++) {
        if (!program_read(program, table + index * sizeof *segment, segment, sizeof *segment)) {
            return false;
        }
        if (segment->p_type == type) {
            return true;
        }
    }
    return false;
}

/* A static program has no PT_PHDR, but its headers are in the first page of its first segment. */
static uint64_t load_bias(const struct program *program) {
    uint64_t table = program_auxiliary_value(program, AT_PHDR);
    Elf64_Phdr segment;
    if (read_segment(program, PT_PHDR, &segment)) {
        return table - segment.p_vaddr;
    }
    return read_segment(program, PT_LOAD, &segment) ? page_down(table) - page_down(segment.p_vaddr) : 0;
}

bool program_find_segment(const struct program *program, uint32_t type, Elf64_Phdr *segment) {
    if (!read_segment(program, type, segment)) {
        return false;
    }
    segment->p_vaddr += load_bias(program);
    return true;
}

uint32_t program_linker(const struct program *program, char path[PATH_MAX]) {
    Elf64_Phdr segment;
    if (!program_find_segment(program, PT_INTERP, &segment)) {
        return 0;
    }
    program_path(program, segment.p_vaddr, path);
    return program_file_at(program, program_auxiliary_value(program, AT_BASE));
}
