#include "host/translate/block_table.h"

#include "host/base/heap.h"

/* Small, since every process that touches a page of the index pays for it. */
#define FIRST_CAPACITY 4096U

static void resize_index(struct block_table *table, uint32_t capacity) {
    memset(table->index->entries, 0, capacity * sizeof *table->index->entries);
    table->index->mask = table->index_mask = capacity - 1;
}

void block_table_reset(struct block_table *table, struct cache_index *index) {
    block_table_free(table);
    *table = (struct block_table){.entries = heap_allocate(FIRST_CAPACITY * sizeof *table->entries),
                                  .mask = FIRST_CAPACITY - 1,
                                  .index = index};
    resize_index(table, FIRST_CAPACITY);
}

void block_table_free(struct block_table *table) {
    free(table->entries);
}

struct block_entry *block_table_next_at(const struct block_table *table, uint64_t pc,
                                        const struct block_entry *previous) {
    for (uint32_t slot = previous == NULL ? cache_hash(pc) : (uint32_t)(previous - table->entries) + 1;;
         slot++) {
        struct block_entry *entry = &table->entries[slot & table->mask];
        if (entry->body == 0 || entry->pc == pc) {
            return entry->body == 0 ? NULL : entry;
        }
    }
}

struct block_entry *block_table_find(const struct block_table *table, uint64_t pc, uint32_t key) {
    struct block_entry *entry = block_table_next_at(table, pc, NULL);
    while (entry != NULL && entry->key != key) {
        entry = block_table_next_at(table, pc, entry);
    }
    return entry;
}

static struct block_entry *place(struct block_table *table, const struct block_entry *entry) {
    uint32_t slot = cache_hash(entry->pc);
    while (table->entries[slot & table->mask].body != 0) {
        slot++;
    }
    return memcpy(&table->entries[slot & table->mask], entry, sizeof *entry);
}

struct block_entry *block_table_add(struct block_table *table, const struct block_entry *entry) {
    if (++table->count > table->mask / 2) {
        struct block_entry *old = table->entries;
        uint32_t old_capacity = table->mask + 1;
        table->mask = 4 * old_capacity - 1;
        table->entries = heap_allocate(4UL * old_capacity * sizeof *old);
        for (uint32_t slot = 0; slot < old_capacity; slot++) {
            if (old[slot].body != 0) {
                place(table, &old[slot]);
            }
        }
        free(old);
    }
    return place(table, entry);
}

static void place_in_index(const struct block_table *table, const struct block_entry *entry) {
    struct index_entry *entries = table->index->entries;
    uint32_t slot = cache_hash(entry->pc);
    for (uint32_t left = table->index_mask; left > 0 && entries[slot & table->index_mask].header != 0;
         left--) {
        slot++;
    }
    entries[slot & table->index_mask] =
        (struct index_entry){entry->pc, entry->key, entry->header, entry->body};
}

void block_table_publish(struct block_table *table, const struct block_entry *entry) {
    if (++table->indexed_count <= table->index_mask / 2) {
        place_in_index(table, entry);
        return;
    }
    resize_index(table, 4 * (table->index_mask + 1));
    for (uint32_t slot = 0; slot <= table->mask; slot++) {
        if (table->entries[slot].header != 0) {
            place_in_index(table, &table->entries[slot]);
        }
    }
}

bool block_table_is_full(const struct block_table *table) {
    return table->indexed_count > INDEX_MAX_ENTRIES / 2 - INDEX_MAX_ENTRIES / 16;
}
