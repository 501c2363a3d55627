/* The memory that replicas share. Each object is a sparse memfd, whose size is no limit to a mapping's. */
#pragma once

#include "host/base/heap.h"

struct objects;

struct shared_object {
    uint32_t id;
    int descriptor;
    bool is_marked;
};

struct objects *objects_open(void);
void objects_close(struct objects *objects);

/* Makes the object if it is new. Returns -1 on failure. */
int objects_descriptor(struct objects *objects, uint32_t id);

/* In the order of their ids. Returns NULL past the last. */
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
