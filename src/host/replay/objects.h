/* The memory that replicas share. Each object is a sparse memfd. */
#pragma once

#include "host/base/heap.h"

struct replay;

struct shared_object {
    uint32_t id;
    int descriptor;
};

/* Makes the object if it is new. Returns -1 on failure. */
int objects_descriptor(struct replay *replay, uint32_t id);
void objects_close_all(struct replay *replay);

/* A fork does not copy shared memory, so a checkpoint keeps it like this. */
bool objects_save(const struct replay *replay, struct byte_buffer *saved);
bool objects_restore(struct replay *replay, const struct byte_buffer *saved);
