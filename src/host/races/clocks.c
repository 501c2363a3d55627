#include "host/races/clocks.h"

#include <stdlib.h>

static void widen(struct clock *clock, size_t count) {
    while (clock->count < count) {
        VECTOR_PUSH(clock, 0);
    }
}

void clock_set(struct clock *clock, size_t slot, uint32_t time) {
    widen(clock, slot + 1);
    clock->items[slot] = time;
}

void clock_join(struct clock *clock, const struct clock *other) {
    widen(clock, other->count);
    for (size_t slot = 0; slot < other->count; slot++) {
        clock->items[slot] = (uint32_t)max_u64(clock->items[slot], other->items[slot]);
    }
}

void clock_free(struct clock *clock) {
    free(clock->items);
    *clock = (struct clock){0};
}
