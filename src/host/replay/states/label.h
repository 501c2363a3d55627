/* The label of an item in the cache of saved states: enough to choose a state without reading it. */
#pragma once

#include "host/replay/states/cache.h"
#include "host/replay/states/moment.h"

enum label_kind {
    LABEL_STATE_OF_ALL,      /* it has every process that can print or affect the debuggee */
    LABEL_STATE_OF_SELECTED, /* it has the streams of selection_for */
    LABEL_SELECTION,         /* no state; the body is what selection_for answered */
};

/* A state's label goes on with its places, and then the debuggee's thread_ticks. */
struct state_label {
    uint64_t kind;
    uint32_t pid;
    uint32_t first_stream;
    uint64_t time;
    uint64_t event;
    uint64_t image_start;
    uint64_t cost; /* of saving it, in nanoseconds */
    uint32_t place_count;
    uint32_t thread_count;
};

/* Where a replica stands in its stream. */
struct state_place {
    uint64_t stream;
    uint64_t offset;
    uint64_t next_event; /* 0 at the end */
};

/* Returns NULL unless the label is whole. */
static inline const struct state_label *state_label_of(const struct state_cache_item *item) {
    const struct state_label *label = (const void *)item->label.items;
    bool is_whole = item->label.count >= sizeof *label &&
                    item->label.count == sizeof *label + label->place_count * sizeof(struct state_place) +
                                             label->thread_count * sizeof(struct thread_ticks);
    return is_whole ? label : NULL;
}

static inline const struct state_place *state_places(const struct state_label *label) {
    return (const struct state_place *)(label + 1);
}
