/* A variable, attribute or entry, named so that it can be found again after its owner has moved it. */
#pragma once

#include "host/languages/python_frames.h"

enum python_location_kind {
    LOCATION_LOCAL,
    LOCATION_FIXED, /* a cell's contents, one of the __slots__, or an item of a tuple */
    LOCATION_ENTRY,
    LOCATION_ATTRIBUTE,
    LOCATION_ITEM, /* of a list, by its index */
};

struct python_location {
    enum python_location_kind kind;
    uint64_t owner; /* an object, or for a local its frame */
    uint64_t slot;  /* where it was when it was named */
    uint64_t index;
    struct language_object key; /* a text, an integer, or else the object itself */
};

/* Names the slot that an expression's value came from, in some frame. */
struct python_location python_location_of(struct python *python, uint64_t frame,
                                          struct language_object value);

/* A key as a location keeps it. */
struct language_object python_location_key(struct python *python, uint64_t object);

/* Its slot at present, or 0 if it has none. If `newest` is not 0, only so many of a dict's latest entries are
 * looked at. */
uint64_t python_location_find(const struct python *python, const struct python_location *location,
                              size_t newest);

#define PYTHON_MOST_ANCHORS 3

struct python_anchor {
    uint64_t address;
    uint64_t size;
};

/* The memory of its owner's that changes when it moves; or if it is absent, when it may have come. Returns
 * how many. */
size_t python_location_anchors(const struct python *python, const struct python_location *location,
                               bool is_absent, struct python_anchor anchors[PYTHON_MOST_ANCHORS]);

/* The item that an iterator will take next from a list, a tuple or a dict's values, if that is `object`. It
 * looks through enumerate and zip. Without one such, its slot is 0. */
struct language_object python_next_item(const struct python *python, uint64_t iterator, uint64_t object);

/* The slot of the first or last item of a collections.deque, or 0. */
uint64_t python_end_of_deque(const struct python *python, uint64_t object, bool is_first);

/* The word that holds the length of a container that can change it, or 0. */
uint64_t python_length_word(const struct python *python, uint64_t object);
