#include "host/gdb/program.h"

uint64_t program_word(struct debuggee *debuggee, uint64_t address) {
    uint64_t word;
    return debuggee_read(debuggee, address, &word, sizeof word) == sizeof word ? word : 0;
}

void program_path(struct debuggee *debuggee, uint64_t address, char path[PATH_MAX]) {
    path[debuggee_read(debuggee, address, path, PATH_MAX - 1)] = '\0';
}

uint64_t program_auxiliary_value(const struct debuggee *debuggee, uint64_t type) {
    const struct byte_buffer *vector = debuggee_auxiliary_vector(debuggee);
    for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= vector->count; at += sizeof(Elf64_auxv_t)) {
        if (load_u64(vector->items + at) == type) {
            return load_u64(vector->items + at + offsetof(Elf64_auxv_t, a_un));
        }
    }
    return 0;
}

uint32_t program_file_at(const struct debuggee *debuggee, uint64_t address) {
    const struct mapping *mapping = address_map_find(debuggee_mappings(debuggee), address);
    return mapping != NULL && mapping->kind == MAPPING_FILE ? mapping->id : 0;
}

static bool read_segment(struct debuggee *debuggee, uint32_t type, Elf64_Phdr *segment) {
    uint64_t table = program_auxiliary_value(debuggee, AT_PHDR);
    uint64_t count = min_u64(program_auxiliary_value(debuggee, AT_PHNUM), PN_XNUM);
    for (uint64_t index = 0; index < count; index++) {
        if (debuggee_read(debuggee, table + index * sizeof *segment, segment, sizeof *segment) !=
            sizeof *segment) {
            return false;
        }
        if (segment->p_type == type) {
            return true;
        }
    }
    return false;
}

/* A static program has no PT_PHDR, but its headers are in the first page of its first segment. */
static uint64_t load_bias(struct debuggee *debuggee) {
    uint64_t table = program_auxiliary_value(debuggee, AT_PHDR);
    Elf64_Phdr segment;
    if (read_segment(debuggee, PT_PHDR, &segment)) {
        return table - segment.p_vaddr;
    }
    return read_segment(debuggee, PT_LOAD, &segment) ? page_down(table) - page_down(segment.p_vaddr) : 0;
}

bool program_find_segment(struct debuggee *debuggee, uint32_t type, Elf64_Phdr *segment) {
    if (!read_segment(debuggee, type, segment)) {
        return false;
    }
    segment->p_vaddr += load_bias(debuggee);
    return true;
}

uint32_t program_linker(struct debuggee *debuggee, char path[PATH_MAX]) {
    Elf64_Phdr segment;
    if (!program_find_segment(debuggee, PT_INTERP, &segment)) {
        return 0;
    }
    program_path(debuggee, segment.p_vaddr, path);
    return program_file_at(debuggee, program_auxiliary_value(debuggee, AT_BASE));
}
