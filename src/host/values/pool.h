/* Memory that is freed all at once. All zeros is an empty pool. */
#pragma once

#include "host/base/heap.h"

struct pool {
    VECTOR(void *) blocks;
};

/* Takes over a block from the heap, or NULL, and returns it. */
void *pool_adopt(struct pool *pool, void *block);
void pool_free(struct pool *pool);

#define POOL_COPY(pool, original) pool_adopt(pool, heap_copy(original, sizeof *(original)))
#define POOL_FORMAT(pool, ...) ((const char *)pool_adopt(pool, heap_format(__VA_ARGS__)))
