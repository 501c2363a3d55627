/* What has been found of the origins of some Python values, and how it is put into words. */
#pragma once

#include "host/ask/python/rewind.h"

enum hop_kind {
    HOP_READ,  /* of something that other frames can reach; it is not told */
    HOP_STORE, /* the same, or a change of a container's length */
    HOP_LOCAL, /* anything else that a frame did with the value */
};

/* Its strings last as long as the origins. */
struct hop {
    enum hop_kind kind;
    struct python_point point;
    const char *what; /* "set self.total to 3"; NULL if it is not worth telling */
    const char *name; /* of what it read or stored, or NULL */
    uint64_t owner;
    uint64_t slot;    /* 0 for a change of length */
    unsigned remove;  /* 0 if it handled the value itself, 1 for what that was computed from, and so on */
    bool is_computed; /* the value that it stored was the result of an operator */
    struct python_point reader; /* of a store: the operation that met what it had left */
    const char *subject;        /* what that called the value; or NULL */
    const char *value;
};

struct lead {
    struct python_point point;
    int level;
    struct language_object object; /* with a slot if it is not on the stack */
    unsigned remove;
    bool looks_inside; /* what matters may be the length of a container, and not which one it is */
};

struct origins {
    struct rewind *rewind;
    const char *own_file; /* counts as the program's, whatever it is called */
    bool stays_in_frame;  /* and ends at each HOP_READ */
    VECTOR(struct hop) hops;
    VECTOR(struct lead) leads;
    size_t guilty; /* one more than the index of the hop that made the first value to be followed; or 0 */
    struct pool texts;
};

/* One value on its way back, through copies. */
struct chain {
    struct origins *origins;
    struct rewind *rewind;
    struct lead lead; /* where it has come to */
    const char *subject;
    const char *value;
    struct python_point reader;
    size_t last_told; /* as `guilty` is */
    bool has_left_frame;
};

bool hops_is_own(const struct origins *origins, const char *file);

/* Takes a text from the heap, or NULL. */
const char *hops_keep(struct origins *origins, char *text);

/* An object with attributes is named by its class alone. */
const char *hops_spell_value(struct origins *origins, uint64_t object);

/* As it is at the session's present moment, which a container need not have stayed. */
const char *hops_spell_followed(const struct chain *chain);

const char *hops_spell_operation(struct origins *origins, const struct python_point *point);

/* An operand by its name, or else by its type. */
const char *hops_spell_container(struct origins *origins, const struct python_point *point,
                                 uint64_t container);

size_t hops_count_told(const struct origins *origins);

/* Returns false if the same operation has been told of before, as one in a loop has. */
bool hops_add(struct chain *chain, struct hop hop);

/* Takes the text. What a library does with a value is not told. */
bool hops_tell(struct chain *chain, struct hop hop, char *what);
