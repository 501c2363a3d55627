/* What a container of a standard library holds, whatever its layout. Private to host/values. The memory may
 * be corrupt or not yet initialised, so a count can be anything, and a walk can end early. */
#pragma once

#include "host/values/viewer.h"

enum contents_kind {
    CONTENTS_TEXT,     /* `count` characters at `first` */
    CONTENTS_SEQUENCE, /* `count` elements */
    CONTENTS_MAP,      /* the same, each with a key and a value for its first two members */
    CONTENTS_WRAPPER,  /* it stands for `inner` */
    CONTENTS_EMPTY,    /* it has only its `label` */
};

struct value_list {
    struct value *items;
    size_t count;
    size_t capacity;
};

struct contents {
    enum contents_kind kind;
    struct type *element;
    uint64_t count;
    /* Appends `count` elements from `start` on, or as many as can be found. */
    void (*walk)(struct viewer *viewer, const struct contents *contents, uint64_t start, uint64_t count,
                 struct value_list *elements);
    uint64_t first;     /* where the walk begins */
    uint64_t layout[2]; /* the walk's own */
    struct value inner;
    const char *label; /* goes before what a wrapper holds; may be NULL */
};

/* Recognises a container by how its type's name begins. `open` returns false if it is not laid out as
 * expected, or cannot be read. A table ends with zeros. */
struct container {
    const char *prefix;
    bool (*open)(struct viewer *viewer, const struct value *value, struct contents *contents);
};

/* A walk over elements that lie one after another from `first`. */
static inline void contents_walk_array(struct viewer *viewer, const struct contents *contents, uint64_t start,
                                       uint64_t count, struct value_list *elements) {
    const uint64_t size = viewer_size(viewer, contents->element);
    for (uint64_t index = start; index < start + count; index++) {
        VECTOR_PUSH(elements, viewer_value_at(viewer, contents->element, contents->first + index * size));
    }
}
