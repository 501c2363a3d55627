/* How much memory replay processes take. Measuring takes about a millisecond for each 100 MiB. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct replay;

/* Private memory: all of it, its proportional share, and what no checkpoint shares. */
struct memory_use {
    uint64_t resident;
    uint64_t share;
    uint64_t unshared;
};

void memory_use_add(struct memory_use *use, pid_t pid);
struct memory_use memory_use_of(const struct replay *replay);
