/* The shared libraries that a program has loaded, from the dynamic linker's own lists. Those may be corrupt,
 * or caught half made, and are then read as far as they make sense. */
#pragma once

#include "host/symbols/program.h"

/* No kernel gives this. A caller that knows the address of the first r_debug, in a program with no DT_DEBUG,
 * adds it to the auxiliary vector. */
#define AT_RENDEZVOUS UINT64_MAX

struct loaded_library {
    char *name;         /* as the program gave it */
    uint32_t file;      /* the trace's id, or 0 */
    uint64_t bias;      /* what is added to the addresses in the file */
    uint64_t dynamic;   /* the address of its dynamic section */
    uint64_t link_map;  /* of its entry in the list */
    uint64_t namespace; /* of the r_debug that heads the list */
};

struct loaded_libraries {
    VECTOR(struct loaded_library) libraries;
};

/* Those of every namespace, in the linker's order, without the executable and the vDSO. */
struct loaded_libraries link_maps_read(const struct program *program);
void loaded_libraries_free(struct loaded_libraries *loaded);

/* Where the dynamic linker leaves the address of its first r_debug, or 0. */
uint64_t link_maps_debug_slot(const struct program *program);

/* The address of the executable's own entry, or 0. */
uint64_t link_maps_executable(const struct program *program);

/* Whether the dynamic linker is about to load the program's first libraries, and lists only itself. */
bool link_maps_are_starting(const struct program *program);
