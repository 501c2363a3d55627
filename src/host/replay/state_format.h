/* A whole replay as an item on a shelf. Only the build that wrote one reads it, so structures are stored as
 * they are. Whatever replica_copy and debuggee_save keep belongs here too. */
#pragma once

#include "host/replay/debuggee_state.h"
#include "host/replay/states/shelf.h"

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

/* The body is this, a saved_replica for each place, and then the saved_objects. */
struct saved_replay {
    struct moment moment;
    uint64_t streams_passed;
    uint64_t kept_stream;
    uint64_t object_count;
};

/* What it counts follows, in this order. Its pages are the next of the item's. */
struct saved_replica {
    struct state_place place;
    uint64_t image_stream;
    uint64_t may_share_memory;
    uint64_t task_count;
    uint64_t mapping_count;
    uint64_t patch_count;
    uint64_t known_page_count;
    uint64_t cpuid_count;
    uint64_t auxiliary_bytes;
    uint64_t page_count;
};

/* The addresses of its pages are offsets. */
struct saved_object {
    uint64_t id;
    uint64_t page_count;
};

/* Returns NULL unless the label is whole. */
static inline const struct state_label *state_label_of(const struct shelf_item *item) {
    const struct state_label *label = (const void *)item->label.items;
    bool is_whole = item->label.count >= sizeof *label &&
                    item->label.count == sizeof *label + label->place_count * sizeof(struct state_place) +
                                             label->thread_count * sizeof(struct thread_ticks);
    return is_whole ? label : NULL;
}

static inline const struct state_place *state_places(const struct state_label *label) {
    return (const struct state_place *)(label + 1);
}

/* state_save.c. Adds the present moment to the shelf, as `depth` nanoseconds of replay from the start. */
bool state_save(struct debuggee *debuggee, struct shelf *shelf, uint64_t depth);

/* state_load.c. A failure leaves the debuggee as it was, but with its shared memory empty. */
bool state_load(struct debuggee *debuggee, struct shelf_reader *reader, size_t replica_count);
