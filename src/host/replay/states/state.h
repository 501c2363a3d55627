/* What a replay holds at a moment. state.c lists it, once, and a checkpoint and a saved state are both made
 * by visiting that list. They differ only in how they carry the program's memory.
 *
 * Only the build that stored a state reads it, so structures are stored as they are. */
#pragma once

#include "host/base/whole_file.h"
#include "host/replay/apply/replay.h"
#include "host/replay/states/moment.h"

/* A replay, and the process by which it counts time. That process's replica is the one that it keeps. */
struct replay_state {
    struct replay replay;
    struct moment moment;
    uint32_t first_stream; /* the process's events in earlier ones are before the start */
};

struct state_visitor {
    struct byte_buffer *output; /* to store a state in; NULL to load one from `input` */
    struct file_view input;     /* what is left of it */

    /* Called once the rest of the replica has been visited. On loading it must give the replica a process,
     * unless the replay does not want its stream. */
    bool (*private_memory)(struct state_visitor *visitor, struct replica *replica);
    bool (*shared_memory)(struct state_visitor *visitor, struct objects *objects);
    void *context;

    struct replay_state *state;
};

/* Appends the visitor's state to its output. */
bool state_store(struct state_visitor *visitor);

/* Replaces the visitor's state by what its input holds. A failure leaves it as it was, but for its shared
 * memory. */
bool state_replace(struct state_visitor *visitor);

/* Stores some bytes, or loads them. */
bool state_visit_bytes(struct state_visitor *visitor, void *bytes, size_t size);

struct state_member {
    size_t offset;
    size_t size;      /* 0 at the end of a list */
    size_t item_size; /* of a VECTOR */
    /* `owner` is the structure that has the member. NULL for one that is the same at every moment. */
    bool (*visit)(struct state_visitor *visitor, void *owner, const struct state_member *member);
};

/* Every member of struct replay_state, and of struct replica. A unit test sees that none is missing. */
extern const struct state_member state_members[];
extern const struct state_member state_replica_members[];
