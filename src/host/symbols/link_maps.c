#include "host/symbols/link_maps.h"

#include <link.h>

/* The executable, the vDSO and the dynamic linker. */
#define FIRST_MAPS 3

/* From version 2 on, an r_debug is followed by a pointer to that of the next namespace. */
#define NEXT_NAMESPACE sizeof(struct r_debug)

uint64_t link_maps_debug_slot(const struct program *program) {
    Elf64_Phdr segment;
    if (!program_find_segment(program, PT_DYNAMIC, &segment)) {
        return 0;
    }
    Elf64_Dyn entry;
    for (uint64_t at = 0; at < segment.p_memsz; at += sizeof entry) {
        if (!program_read(program, segment.p_vaddr + at, &entry, sizeof entry) || entry.d_tag == DT_NULL) {
            break;
        }
        if (entry.d_tag == DT_DEBUG) {
            return segment.p_vaddr + at + offsetof(Elf64_Dyn, d_un);
        }
    }
    return 0;
}

static uint64_t first_namespace(const struct program *program) {
    uint64_t slot = link_maps_debug_slot(program);
    return slot == 0 ? program_auxiliary_value(program, AT_RENDEZVOUS) : program_word(program, slot);
}

static uint64_t next_namespace(const struct program *program, uint64_t namespace) {
    uint32_t version = (uint32_t)program_word(program, namespace + offsetof(struct r_debug, r_version));
    return version >= 2 ? program_word(program, namespace + NEXT_NAMESPACE) : 0;
}

static uint64_t first_map(const struct program *program, uint64_t namespace) {
    return namespace == 0 ? 0 : program_word(program, namespace + offsetof(struct r_debug, r_map));
}

uint64_t link_maps_executable(const struct program *program) {
    return first_map(program, first_namespace(program));
}

/* Each entry must point back to the one before it, which also ends a list that loops. */
static void read_namespace(const struct program *program, uint64_t namespace,
                           struct loaded_libraries *loaded) {
    const uint64_t vdso = program_auxiliary_value(program, AT_SYSINFO_EHDR);
    Elf64_Phdr own = {0};
    program_find_segment(program, PT_DYNAMIC, &own);
    struct link_map map;
    uint64_t previous = 0;
    uint64_t address = first_map(program, namespace);
    while (address != 0 && program_read(program, address, &map, sizeof map) &&
           as_address(map.l_prev) == previous) {
        char name[PATH_MAX];
        program_path(program, as_address(map.l_name), name);
        /* A program that the dynamic linker was given to run has no name, and is a library to us. */
        const bool is_executable =
            as_address(map.l_ld) == own.p_vaddr ||
            (*name == '\0' && (program_auxiliary_value(program, AT_RENDEZVOUS) == 0 || map.l_ld == NULL));
        if (!is_executable && (vdso == 0 || map.l_addr != vdso)) {
            VECTOR_PUSH(&loaded->libraries,
                        (struct loaded_library){.name = heap_format("%s", name),
                                                .file = program_file_at(program, as_address(map.l_ld)),
                                                .bias = map.l_addr,
                                                .dynamic = as_address(map.l_ld),
                                                .link_map = address,
                                                .namespace = namespace});
        }
        previous = address;
        address = as_address(map.l_next);
    }
}

/* Namespaces have no links back, so a loop is found by meeting again one that was marked. The mark moves on
 * each time that the count doubles. */
struct loaded_libraries link_maps_read(const struct program *program) {
    struct loaded_libraries loaded = {0};
    uint64_t marked = 0;
    uint64_t namespace = first_namespace(program);
    for (uint64_t count = 1; namespace != 0 && namespace != marked; count++) {
        read_namespace(program, namespace, &loaded);
        marked = (count & (count - 1)) == 0 ? namespace : marked;
        namespace = next_namespace(program, namespace);
    }
    return loaded;
}

void loaded_libraries_free(struct loaded_libraries *loaded) {
    VECTOR_EACH(library, &loaded->libraries) {
        free(library->name);
    }
    free(loaded->libraries.items);
    *loaded = (struct loaded_libraries){0};
}

bool link_maps_are_starting(const struct program *program) {
    const uint64_t namespace = first_namespace(program);
    unsigned count = 0;
    for (uint64_t map = first_map(program, namespace); map != 0 && count <= FIRST_MAPS; count++) {
        map = program_word(program, map + offsetof(struct link_map, l_next));
    }
    return count > 0 && count <= FIRST_MAPS &&
           (uint32_t)program_word(program, namespace + offsetof(struct r_debug, r_state)) == RT_ADD;
}
