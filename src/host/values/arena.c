#include "host/values/arena.h"

#include <stdlib.h>

void *arena_adopt(struct arena *arena, void *block) {
    VECTOR_PUSH(&arena->blocks, block);
    return block;
}

void arena_free(struct arena *arena) {
    VECTOR_EACH(block, &arena->blocks) {
        free(*block);
    }
    free(arena->blocks.items);
    *arena = (struct arena){0};
}
