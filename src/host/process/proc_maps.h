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
    /* Known only in detail. */
    bool has_own_pages; /* some belong to no file */
    uint64_t page_bytes;
    const char *flags;
};

struct proc_maps {
    VECTOR(struct proc_mapping) mappings;
    struct byte_buffer text;
};

/* `process` is its directory in /proc. The caller frees the result, even after a failure. */
bool proc_maps_read(int process, struct proc_maps *maps);
void proc_maps_free(struct proc_maps *maps);

/* The same from smaps, which takes a walk of every page table. */
bool proc_maps_read_in_detail(int process, struct proc_maps *maps);

/* For one of the two-letter VmFlags. */
bool proc_maps_has_flag(const struct proc_mapping *mapping, const char *flag);

const struct proc_mapping *proc_maps_find_name(const struct proc_maps *maps, const char *name);

/* The address of a syscall instruction, or 0. `memory` is the process's file in /proc. */
uint64_t proc_maps_find_syscall(const struct proc_maps *maps, int memory);

/* Opens the file of a mapping, or returns -1. */
int proc_maps_open(int process, const struct proc_mapping *mapping);
