/* Where one request of a chain reads into memory that another sends on, the kernel must be given the same
 * scratch memory for both. */
#pragma once

#include "guest/recorder/async/heap.h"

struct overlap;

/* It starts as zeros. */
struct overlaps {
    struct overlap *items; /* no two of them meet */
    uint32_t count;
    uint32_t capacity;
};

/* Notes memory that the kernel is to fill, or to send. */
void overlaps_add(struct overlaps *overlaps, uint64_t address, uint64_t size, bool is_filled);

/* One more use of the block for a range that has been noted; or NULL if it needs none. The block starts as a
 * copy of the program's memory. */
struct block *overlaps_share(struct overlaps *overlaps, uint64_t address);

void overlaps_free(struct overlaps *overlaps);
