#include "host/values/pool.h"

#include <stdlib.h>

void *pool_adopt(struct pool *pool, void *block) {
    VECTOR_PUSH(&pool->blocks, block);
    return block;
}

void pool_free(struct pool *pool) {
    VECTOR_EACH(block, &pool->blocks) {
        free(*block);
    }
    free(pool->blocks.items);
    *pool = (struct pool){0};
}
