/* Memory that is freed all at once, and hash tables whose keys are numbers or names. All zeros is an empty
 * one of each. */
#pragma once

#include "host/base/heap.h"

struct pool {
    VECTOR(uint8_t *) blocks;
    size_t left; /* at the start of the last */
};

/* Zeroed. */
void *pool_allocate(struct pool *pool, size_t size) __attribute__((returns_nonnull));
char *pool_copy_text(struct pool *pool, const char *text, size_t length) __attribute__((returns_nonnull));
/* Moves a string from the heap into the pool. */
char *pool_take_text(struct pool *pool, char *text) __attribute__((returns_nonnull));
void pool_free(struct pool *pool);

/* It holds pointers to items, each of which begins with its key: a uint64_t, or a `const char *`. */
struct table {
    struct htab *items;
};

void *table_find_number(const struct table *table, uint64_t key);
void *table_find_name(const struct table *table, const char *key);

/* These replace any item with the same key, and return it. */
void *table_put_numbered(struct table *table, void *item);
void *table_put_named(struct table *table, void *item);

typedef void item_visitor(void *context, void *item);
void table_each(const struct table *table, item_visitor *visit, void *context);

void table_free(struct table *table);

/* The number of items whose first member, a uint64_t by which they are sorted, is at most `key`. */
size_t sorted_count_up_to(const void *items, size_t count, size_t item_size, uint64_t key);
#define SORTED_COUNT_UP_TO(vector, key)                                                                      \
    sorted_count_up_to((vector)->items, (vector)->count, sizeof *(vector)->items, key)

#define VECTOR_SORT(vector, compare)                                                                         \
    ((vector)->count > 1                                                                                     \
         ? qsort((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), compare)            \
         : (void)0)

static inline int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}
