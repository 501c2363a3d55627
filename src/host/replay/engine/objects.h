/* The memory that replicas share. Each object is a sparse memfd, whose size is no limit to a mapping's. Under
 * `ulimit -f` it is as many memfds, or slices, as are needed. */
#pragma once

#include "host/base/heap.h"

struct objects;

struct shared_object {
    uint32_t id;
    uint64_t start; /* of this slice, in the object */
    int descriptor;
    bool is_marked;
};

struct objects *objects_open(void);
void objects_close(struct objects *objects);

/* Where some bytes of an object are. */
struct object_extent {
    int descriptor; /* -1 on failure */
    uint64_t offset;
    uint64_t size; /* as many as lie in that file */
};

/* Makes the object if it is new. */
struct object_extent objects_locate(struct objects *objects, uint32_t id, uint64_t offset, uint64_t size);

/* The slices, in order. Returns NULL past the last. */
const struct shared_object *objects_item(const struct objects *objects, size_t index);

/* Each object takes a descriptor. To free some: when a sweep is due before `id` is used, mark those that are
 * still needed, and sweep. */
bool objects_is_sweep_due(const struct objects *objects, uint32_t id);
void objects_mark(struct objects *objects, uint32_t id);
void objects_sweep(struct objects *objects);

/* Fills them all with zeros. */
void objects_clear(struct objects *objects);

/* A fork does not copy shared memory, so a checkpoint keeps it like this. */
bool objects_save(const struct objects *objects, struct byte_buffer *saved);
bool objects_restore(struct objects *objects, const struct byte_buffer *saved);
