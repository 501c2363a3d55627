/* Memory that outlasts a syscall, in the reserved range. */
#pragma once

#include "guest/recorder/base/runtime.h"

/* Returns NULL if there is none left. It is aligned to its size, up to a page. */
void *heap_take(uint64_t size);
void *heap_take_zeroed(uint64_t size);
void heap_give(void *memory, uint64_t size);

/* Makes an array of *count items long enough to hold `index`. New items are zeros. */
bool heap_extend(void **items, uint32_t *count, uint32_t index, size_t item_size);

/* Positions fit in 32 bits. The second returns NULL unless the bytes there are the heap's. */
uint32_t heap_position_of(const void *memory);
void *heap_at(uint32_t position, uint64_t size);

/* Scratch memory, which the kernel is given in place of the program's. It may have several users. */
struct block {
    uint64_t address; /* what it stands in for */
    uint8_t *bytes;   /* aligned alike */
    uint64_t size;
    uint32_t users;
    bool is_printed;   /* by a request that shares it */
    bool is_abandoned; /* the kernel may yet write to it, so it is never used again */
};

/* Returns a block with one user, or NULL. */
struct block *block_make(uint64_t address, uint64_t size);
void block_release(struct block *block);

static inline struct block *block_share(struct block *block) {
    block->users++;
    return block;
}

static inline bool block_covers(const struct block *block, uint64_t address, uint64_t size) {
    return address >= block->address && size <= block->size && address - block->address <= block->size - size;
}

static inline uint8_t *block_bytes_for(const struct block *block, uint64_t address) {
    return block->bytes + (address - block->address);
}
