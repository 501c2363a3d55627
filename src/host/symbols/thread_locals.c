#include "host/symbols/thread_locals.h"

#include "host/symbols/link_maps.h"

/* glibc describes its structures to debuggers in arrays of three words: bits, count and offset. */
#define DESCRIPTOR_OFFSET 8

/* A thread's control block points to its vector of modules, whose entry -1 is its length. */
#define CONTROL_BLOCK_VECTOR 8
#define VECTOR_ENTRY_BYTES 16

uint32_t thread_locals_read_offset(const struct program *program, uint64_t symbol) {
    return symbol == 0 ? 0 : (uint32_t)program_word(program, symbol + DESCRIPTOR_OFFSET);
}

/* The ABI puts the executable's block just below the thread pointer, whichever the C library. */
uint64_t thread_locals_executable_distance(const Elf64_Phdr *segment) {
    uint64_t padding = (0 - segment->p_vaddr - segment->p_memsz) & (max_u64(segment->p_align, 1) - 1);
    return 0 - segment->p_memsz - padding;
}

static uint64_t executable_block(const struct program *program, uint64_t thread_pointer) {
    Elf64_Phdr segment;
    if (!program_find_segment(program, PT_TLS, &segment)) {
        return 0;
    }
    return thread_pointer + thread_locals_executable_distance(&segment);
}

/* Returns 0 if the thread has yet to allocate it. */
static uint64_t library_block(const struct program *program, struct thread_locals_layout layout,
                              uint64_t thread_pointer, uint64_t map) {
    if (layout.module_id == 0 || layout.static_offset == 0) {
        return 0;
    }
    int64_t static_offset = (int64_t)program_word(program, map + layout.static_offset);
    if (static_offset > 0) {
        return thread_pointer - (uint64_t)static_offset;
    }
    uint64_t module = program_word(program, map + layout.module_id);
    uint64_t vector = program_word(program, thread_pointer + CONTROL_BLOCK_VECTOR);
    if (module == 0 || module > program_word(program, vector - VECTOR_ENTRY_BYTES)) {
        return 0;
    }
    uint64_t block = program_word(program, vector + module * VECTOR_ENTRY_BYTES);
    return block == UINT64_MAX ? 0 : block;
}

uint64_t thread_locals_block(const struct program *program, struct thread_locals_layout layout,
                             uint64_t thread_pointer, uint64_t link_map) {
    if (thread_pointer == 0) {
        return 0;
    }
    return link_map == 0 || link_map == link_maps_executable(program)
               ? executable_block(program, thread_pointer)
               : library_block(program, layout, thread_pointer, link_map);
}
