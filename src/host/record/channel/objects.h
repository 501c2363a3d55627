/* Lists in the tables what recorded processes map. An object stays listed after its last mapper has gone, so
 * that the next need not ask, until its place is wanted. */
#pragma once

#include "host/record/channel/segments.h"

struct objects {
    struct segments *segments;
    uint32_t last_id;
    uint64_t last_anonymous;
};

/* Gives an object a tag, which it keeps only while it has a mapper. Returns 0 if there is no room. */
uint32_t objects_list(struct objects *objects, struct inode_key key);

/* Makes `space` a mapper, and returns the tag; or 0 if there is no room. A key of DEVICE_ANONYMOUS names a
 * new object. */
uint32_t objects_map(struct objects *objects, uint32_t space, struct inode_key key);

/* Gives it an id in the trace. Returns false if it had one. */
bool objects_make_writable(struct objects *objects, uint32_t tag);
