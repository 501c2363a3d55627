/* Memory that is freed all at once. All zeros is an empty one. */
#pragma once

#include "host/base/heap.h"

struct arena {
    VECTOR(void *) blocks;
};

/* Takes over a block from the heap, or NULL, and returns it. */
void *arena_adopt(struct arena *arena, void *block);
void arena_free(struct arena *arena);

#define ARENA_COPY(arena, original) arena_adopt(arena, heap_copy(original, sizeof *(original)))
#define ARENA_FORMAT(arena, ...) ((const char *)arena_adopt(arena, heap_format(__VA_ARGS__)))
