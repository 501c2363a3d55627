/* Where an ELF file has code, and where its functions begin and end, by file offset. */
#pragma once

#include "host/base/heap.h"

struct code_range {
    uint64_t start;
    uint64_t end;
};

struct code_layout {
    VECTOR(struct code_range) code;
    VECTOR(struct code_range) functions; /* sorted, and not overlapping */
};

/* Returns false if it is no x86-64 ELF file. Every range lies within the file. */
bool functions_find(const uint8_t *file, size_t size, struct code_layout *layout);
void functions_free(struct code_layout *layout);
