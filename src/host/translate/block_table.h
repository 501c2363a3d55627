/* The blocks in the cache, by address and region, and the index of those that indirect branches can reach. */
#pragma once

#include "core/channel/cache.h"

struct block_entry {
    uint64_t pc;
    uint32_t key;    /* of its region */
    uint32_t body;   /* 0 if the entry is empty */
    uint32_t header; /* 0 if it has none */
    uint32_t length; /* of the program's code */
};

struct block_table {
    struct block_entry *entries;
    uint32_t mask;
    uint32_t count;
    struct cache_index *index; /* replayed code can write to it, so nothing there is relied on */
    uint32_t index_mask;
    uint32_t indexed_count;
};

/* Also empties a table that is in use. */
void block_table_reset(struct block_table *table, struct cache_index *index);
void block_table_free(struct block_table *table);

/* An entry lasts until the next is added. */
struct block_entry *block_table_find(const struct block_table *table, uint64_t pc, uint32_t key);
struct block_entry *block_table_add(struct block_table *table, const struct block_entry *entry);

/* The next block that starts at `pc`, in any region; `previous` is NULL for the first. */
struct block_entry *block_table_next_at(const struct block_table *table, uint64_t pc,
                                        const struct block_entry *previous);

/* Puts a block that has a header in the index. */
void block_table_publish(struct block_table *table, const struct block_entry *entry);

bool block_table_is_full(const struct block_table *table);
