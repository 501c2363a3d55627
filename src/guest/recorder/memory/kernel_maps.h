/* The kernel's own list of this process's mappings, for the rare cases that a call's result does not tell.
 * It is cut where the kernel's mappings are, and includes the runtime's. */
#pragma once

#include "core/base/sys.h"

struct kernel_mapping {
    uint64_t start;
    uint64_t end;
    uint8_t protection;
    /* Known only in detail. */
    bool has_resident_pages;
    bool has_swapped_pages;
    uint64_t page_bytes;
};

struct kernel_maps {
    long descriptor;
    bool is_detailed;
    struct kernel_mapping last;
    size_t size;
    size_t position;
    char text[4 * KIB];
};

/* Returns false if there is no /proc, or no descriptor to spare. Details take a walk of the page tables. */
bool kernel_maps_open(struct kernel_maps *maps, bool is_detailed);
void kernel_maps_close(struct kernel_maps *maps);

/* The first mapping that overlaps [start, end), or NULL. `start` may not fall from one call to the next. */
const struct kernel_mapping *kernel_maps_find(struct kernel_maps *maps, uint64_t start, uint64_t end);

#define FOR_EACH_KERNEL_MAPPING(item, maps, from, to)                                                        \
    for (const struct kernel_mapping *item /* NOLINT(bugprone-macro-parentheses) */ =                        \
             kernel_maps_find(maps, from, to);                                                               \
         (item) != NULL; (item) = kernel_maps_find(maps, (item)->end, to))

/* These two need no list. The second returns where the unbroken run of mapped memory up to `end` begins, at
 * least `start`. */
bool kernel_maps_cover(uint64_t start, uint64_t end);
uint64_t kernel_maps_mapped_from(uint64_t start, uint64_t end);
