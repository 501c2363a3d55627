/* Allocation that ends the program when memory runs out, and growable arrays. */
#pragma once

#include <stdlib.h>

#include "core/base/bytes.h"
#include "host/base/report.h"

/* Zeroed, and aligned for any of Reprise's types. */
void *heap_allocate(size_t size) __attribute__((returns_nonnull, malloc));
/* The same for a large table, of which only what is used takes memory. It has malloc's alignment. */
void *heap_allocate_lazily(size_t size) __attribute__((returns_nonnull, malloc));
void *heap_copy(const void *bytes, size_t size) __attribute__((returns_nonnull));
char *heap_copy_text(const char *text) __attribute__((returns_nonnull));
char *heap_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* Returns the array, moved if need be, with room for `needed` items. */
void *heap_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));

/* All zeros is an empty vector. */
#define VECTOR(type)                                                                                         \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                \
        size_t count;                                                                                        \
        size_t capacity;                                                                                     \
    }

/* NOLINTBEGIN(bugprone-sizeof-expression): the items may be pointers */
#define VECTOR_RESERVE(vector, needed)                                                                       \
    ((vector)->items = heap_grow((vector)->items, &(vector)->capacity, needed, sizeof *(vector)->items))
/* NOLINTEND(bugprone-sizeof-expression) */

#define VECTOR_PUSH(vector, ...)                                                                             \
    (VECTOR_RESERVE(vector, (vector)->count + 1), (vector)->items[(vector)->count++] = (__VA_ARGS__))

/* Moves the last item into the gap. */
#define VECTOR_REMOVE(vector, index) ((vector)->items[index] = (vector)->items[--(vector)->count])

/* Makes `vector` an independent copy of what it shares with the one that it was assigned from. */
#define VECTOR_UNSHARE(vector)                                                                               \
    ((vector)->items = heap_copy((vector)->items, (vector)->count * sizeof(__typeof__((vector)->items[0]))), \
     (vector)->capacity = (vector)->count)

#define VECTOR_EACH(item, vector)                                                                            \
    for (__typeof__((vector)->items + 0) item /* NOLINT(bugprone-macro-parentheses) */ = (vector)->items;    \
         (item) != NULL && (item) < (vector)->items + (vector)->count; (item)++)

struct byte_buffer {
    uint8_t *items;
    size_t count;
    size_t capacity;
};

void byte_buffer_append(struct byte_buffer *buffer, const void *bytes, size_t size);

/* Neither adds a NUL. */
void byte_buffer_append_text(struct byte_buffer *buffer, const char *text);
void byte_buffer_format(struct byte_buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
