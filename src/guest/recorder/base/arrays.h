/* The runtime's arrays that grow with the program. Each has a range of its own, so its items never move. */
#pragma once

#include "core/base/bytes.h"

struct array {
    void *items;
    size_t allocated; /* in bytes */
};

/* Makes the array at least so many bytes long. Returns false if that is over ARRAY_BYTES. */
bool array_reserve(struct array *array, size_t bytes);
