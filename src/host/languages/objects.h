/* The objects of an interpreted program, in terms that suit any language. */
#pragma once

#include "host/base/heap.h"

enum object_kind { OBJECT_IN_MEMORY, OBJECT_INTEGER, OBJECT_REAL, OBJECT_TEXT, OBJECT_TRUTH, OBJECT_NOTHING };

/* Only an expression makes one that is not in memory. */
struct language_object {
    enum object_kind kind;
    uint64_t address; /* 0 for a variable that is not bound */
    /* The word that points to it, or 0. Storing to the variable, attribute or entry changes that word, until
     * its frame ends or its container is resized. Its low bits may be a tag. */
    uint64_t slot;
    int64_t integer; /* also a truth */
    double real;
    const char *text; /* it lasts as long as the interpreter */
    uint64_t owner;   /* the object that an expression took it from, as an attribute or an item; or 0 */
};

struct named_object {
    char *name;
    struct language_object object;
};

struct named_objects {
    struct named_object *items;
    size_t count;
    size_t capacity;
};

/* Takes the name, which is on the heap. */
void named_objects_add(struct named_objects *objects, char *name, struct language_object object);
void named_objects_copy(struct named_objects *objects, const struct named_objects *added);
void named_objects_free(struct named_objects *objects);
