/* Vector clocks. A thread keeps its time in a slot, and a clock holds, for each slot, the latest time that is
 * known to have come before. */
#pragma once

#include "host/base/heap.h"

/* All zeros knows of nothing. */
struct clock {
    uint32_t *items;
    size_t count;
    size_t capacity;
};

static inline uint32_t clock_get(const struct clock *clock, size_t slot) {
    return slot < clock->count ? clock->items[slot] : 0;
}

void clock_set(struct clock *clock, size_t slot, uint32_t time);
void clock_join(struct clock *clock, const struct clock *other);

/* Leaves it all zeros. */
void clock_free(struct clock *clock);
