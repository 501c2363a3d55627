#include "host/base/heap.h"

#include <stdarg.h>
#include <stdio.h>
#include <sysexits.h>

#define WIDEST_ALIGNMENT 64

static void *checked(void *memory) {
    if (memory == NULL) {
        report("out of memory");
        exit(EX_OSERR);
    }
    return memory;
}

void *heap_allocate(size_t size) {
    return memset(checked(aligned_alloc(WIDEST_ALIGNMENT, align_up(size + 1, WIDEST_ALIGNMENT))), 0, size);
}

void *heap_allocate_lazily(size_t size) {
    return checked(calloc(1, size));
}

void *heap_copy(const void *bytes, size_t size) {
    void *copy = heap_allocate(size);
    return size == 0 ? copy : memcpy(copy, bytes, size);
}

char *heap_copy_text(const char *text) {
    return checked(strdup(text));
}

char *heap_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *heap_grow(void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (items != NULL && needed <= *capacity) {
        return items;
    }
    *capacity = max_u64(max_u64(needed, 2 * *capacity), 8);
    return checked(reallocarray(items, *capacity, item_size));
}

void byte_buffer_append(struct byte_buffer *buffer, const void *bytes, size_t size) {
    if (size > 0) {
        VECTOR_RESERVE(buffer, buffer->count + size);
        memcpy(buffer->items + buffer->count, bytes, size);
        buffer->count += size;
    }
}

void byte_buffer_append_text(struct byte_buffer *buffer, const char *text) {
    byte_buffer_append(buffer, text, strlen(text));
}

void byte_buffer_format(struct byte_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_list again;
    va_start(arguments, format);
    va_copy(again, arguments);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    vsnprintf((char *)VECTOR_RESERVE(buffer, buffer->count + size + 1) + buffer->count, size + 1, format,
              again);
    buffer->count += size;
    va_end(again);
    va_end(arguments);
}
