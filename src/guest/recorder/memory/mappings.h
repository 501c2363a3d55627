/* The program's mappings, as the trace describes them. An entry's tag is that of the object which it maps. */
#pragma once

#include "guest/recorder/base/runtime.h"

#define SMALLEST_HUGE_PAGE (2 * MIB)

enum mapping_flag {
    MAPPING_IS_SHARED = 1,
    MAPPING_IS_SPARSE = 2, /* in memory, where reading a hole would fill it */
    MAPPING_IS_COPIED = 4, /* of a file, but recorded as anonymous memory and its contents */
    MAPPING_WAS_WRITABLE = 8,
    MAPPING_DONT_FORK = 16,
    MAPPING_WIPE_ON_FORK = 32,
    MAPPING_IS_STACK = 64, /* covers all that the stack could grow into */
    MAPPING_GROWS_DOWN = 128,
    MAPPING_IS_GUARD =
        256, /* by MADV_GUARD_INSTALL; its `protection` is PROT_NONE, whatever the kernel's is */
    MAPPING_IS_SEALED = 512,
    MAPPING_IS_DROPPABLE = 1024, /* to the program; to the kernel it is plain memory */
};

extern struct address_map mappings __attribute__((visibility("hidden")));

/* Called before each change of the map. */
void mappings_make_room(void);

/* Adds to the open event that a mapping is there, with nothing written to it. */
void mapping_describe(const struct mapping *mapping);

/* Copies the first mapped part of a range, for a walk during which the map changes. Returns false if there is
 * none. */
bool mappings_next_part(uint64_t start, uint64_t end, struct mapping *part);

/* Whether any part of a range has any of the flags. */
bool mappings_have_flag(uint64_t start, uint64_t end, uint16_t flags);

static inline uint64_t mapping_page_bytes(const struct mapping *mapping) {
    return mapping->huge_page_shift != 0 ? 1UL << mapping->huge_page_shift : PAGE_BYTES;
}

static inline struct mapping mapping_without_guard(const struct mapping *mapping) {
    struct mapping plain = *mapping;
    plain.protection |= plain.protection_under_guard;
    plain.protection_under_guard = PROT_NONE;
    plain.flags &= (uint16_t)~MAPPING_IS_GUARD;
    return plain;
}
