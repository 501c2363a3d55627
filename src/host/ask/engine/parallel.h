/* Runs walks in forked workers, and merges what they add to the inquiry by its keys. */
#pragma once

#include "host/ask/engine/walk.h"

struct work {
    struct walk_piece piece;
    uint64_t first_key; /* none of its rows has a lower one */
};

struct work_list {
    struct work *items;
    size_t count;
    size_t capacity;
};

/* They are started in order, and at most `cores` run at a time. */
void work_in_parallel(struct inquiry *inquiry, const struct walk_plan *plan, const struct walk_focus *focus,
                      const struct work_list *pieces, size_t cores);
