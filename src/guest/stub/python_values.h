/* Collects all the memory that host/languages will read to show a Python object, or to look within one. It
 * may collect more. A change to what is read there needs one here, and the controller fails a question that
 * it finds anything missing from. */
#pragma once

#include "core/channel/python_lessons.h"

#define CHECKED_SHAPES 8

struct collector {
    const struct python_offsets *offsets;
    uint8_t *end;
    const uint8_t *limit;
    bool has_failed; /* the hit must be live, and what the functions return means nothing */
    unsigned checked_count;
    struct checked_shape {
        uint64_t type;
        const struct python_shape *shape;
    } checked[CHECKED_SHAPES];
};

/* A key of a dict, or an index. */
struct sought {
    const struct python_name *name; /* NULL for a number */
    int64_t number;
};

/* The first only reads. The second collects, and the third does both. */
uint64_t collector_peek(struct collector *collector, uint64_t address);
void collect_bytes(struct collector *collector, uint64_t address, uint64_t size);
uint64_t collect_word(struct collector *collector, uint64_t address);

/* Enough for its kind, its length, or a cell's contents. */
enum python_kind collect_head(struct collector *collector, uint64_t object);
void collect_value(struct collector *collector, uint64_t object);

/* The same, and enough to show any of its items by itself. */
void collect_every_item(struct collector *collector, uint64_t object);

/* These return what they find, or 0. */
uint64_t collect_attribute(struct collector *collector, uint64_t object, const struct python_name *name);
uint64_t collect_item(struct collector *collector, uint64_t object, struct sought sought);
uint64_t collect_item_by_object(struct collector *collector, uint64_t object, uint64_t key);
