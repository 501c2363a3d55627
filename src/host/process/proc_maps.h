/* The mappings of another process, as /proc lists them. */
#pragma once

#include <sys/types.h>

#include "host/base/heap.h"

struct proc_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t device;
    uint64_t inode;
    uint8_t protection;
    bool is_shared;
    const char *name; /* a path, something like "[stack]", or empty */
};

struct proc_maps {
    VECTOR(struct proc_mapping) mappings;
    struct byte_buffer text;
};

/* `process` is its directory in /proc. The caller frees the result, even after a failure. */
bool proc_maps_read(int process, struct proc_maps *maps);
void proc_maps_free(struct proc_maps *maps);
