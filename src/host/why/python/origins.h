/* Follows Python's values back to where they were made.
 *
 * The bytecode says which operation pushed a value. If that loaded it, a watchpoint finds the store, in
 * whichever thread; if it was a call, the return. Each hop is checked by the identity of the object, and one
 * that fails the check ends the chain. */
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

/* These add leads. The first is for the operands of the operation at a point, where the session stands. */
void origins_add_operands(struct origins *origins, const struct python_point *point, unsigned remove);

/* The tests by which a frame came to a point. Returns false if there are none. */
bool origins_add_tests(struct origins *origins, struct python_point point, unsigned remove);

/* For the value of an expression in a frame, at the session's present moment. */
void origins_add_value(struct origins *origins, uint32_t tid, uint64_t frame, struct language_object value);

/* With the session at a subscript of a dict that lacks the key: adds the hop that removed it, if any did. */
void origins_find_removal(struct origins *origins, const struct python_point *point);

void origins_follow(struct origins *origins);
void origins_close(struct origins *origins);

bool origins_is_own(const struct origins *origins, const char *file);
