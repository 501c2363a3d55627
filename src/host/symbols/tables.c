#include "host/symbols/tables.h"

#include <libiberty/hashtab.h>
#include <xxhash.h>

#define POOL_BLOCK_BYTES (16 * KIB)
#define FIRST_TABLE_SIZE 61

void *pool_allocate(struct pool *pool, size_t size) {
    size = align_up(max_u64(size, 1), sizeof(uint64_t));
    if (size > pool->left) {
        pool->left = max_u64(size, POOL_BLOCK_BYTES);
        VECTOR_PUSH(&pool->blocks, heap_allocate(pool->left));
    }
    pool->left -= size;
    return pool->blocks.items[pool->blocks.count - 1] + pool->left;
}

char *pool_copy_text(struct pool *pool, const char *text, size_t length) {
    return memcpy(pool_allocate(pool, length + 1), text, length);
}

char *pool_take_text(struct pool *pool, char *text) {
    char *copy = pool_copy_text(pool, text, strlen(text));
    free(text);
    return copy;
}

void pool_free(struct pool *pool) {
    VECTOR_EACH(block, &pool->blocks) {
        free(*block);
    }
    free(pool->blocks.items);
    *pool = (struct pool){0};
}

static hashval_t hash_number(const void *item) {
    return (hashval_t)(load_u64(item) ^ load_u64(item) >> 32);
}

static int are_numbers_equal(const void *a, const void *b) {
    return load_u64(a) == load_u64(b);
}

static hashval_t hash_name(const void *item) {
    const char *name = *(const char *const *)item;
    return (hashval_t)XXH3_64bits(name, strlen(name));
}

static int are_names_equal(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b) == 0;
}

void *table_find_number(const struct table *table, uint64_t key) {
    return table->items == NULL ? NULL : htab_find(table->items, &key);
}

void *table_find_name(const struct table *table, const char *key) {
    return table->items == NULL ? NULL : htab_find(table->items, &key);
}

static void *put(struct table *table, void *item, htab_hash hash, htab_eq are_equal) {
    if (table->items == NULL) {
        table->items = htab_create(FIRST_TABLE_SIZE, hash, are_equal, NULL);
    }
    void **slot = htab_find_slot(table->items, item, INSERT);
    void *replaced = *slot;
    *slot = item;
    return replaced;
}

void *table_put_numbered(struct table *table, void *item) {
    return put(table, item, hash_number, are_numbers_equal);
}

void *table_put_named(struct table *table, void *item) {
    return put(table, item, hash_name, are_names_equal);
}

struct item_visit {
    item_visitor *visit;
    void *context;
};

static int visit_slot(void **slot, void *context) {
    const struct item_visit *visit = context;
    visit->visit(visit->context, *slot);
    return true;
}

void table_each(const struct table *table, item_visitor *visit, void *context) {
    if (table->items != NULL) {
        htab_traverse_noresize(table->items, visit_slot, &(struct item_visit){visit, context});
    }
}

void table_free(struct table *table) {
    if (table->items != NULL) {
        htab_delete(table->items);
    }
    table->items = NULL;
}

size_t sorted_count_up_to(const void *items, size_t count, size_t item_size, uint64_t key) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (load_u64((const uint8_t *)items + middle * item_size) <= key) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}
