/* The memory of a process that stands still. Objects are read a word at a time, and this saves a system call
 * for most of them. */
#pragma once

#include "host/symbols/program.h"

#define STILL_BLOCK_BYTES 4096U
#define STILL_BLOCKS 256U

struct still_memory {
    struct program program; /* reads through the blocks */
    struct program source;
    uint64_t epoch;
    struct still_block {
        uint64_t address;
        uint64_t epoch;
        size_t size;
        uint8_t bytes[STILL_BLOCK_BYTES];
    } blocks[STILL_BLOCKS];
};

/* Forgets all that it has read. */
void still_memory_renew(struct still_memory *memory, struct program source);
