/* Follows Python's values back to where they were made.
 *
 * The bytecode says which operation pushed a value. If that loaded it, a watchpoint finds the store, in
 * whichever thread; if it was a call, the return. Each hop is checked by the identity of the object, and one
 * that fails the check ends the chain. */
#pragma once

#include "host/why/python/hops.h"

/* These add leads. The first is for the operands of the operation at a point, where the session stands. */
void origins_add_operands(struct origins *origins, const struct python_point *point, unsigned remove);

/* The tests by which a frame came to a point. Returns false if there are none. */
bool origins_add_tests(struct origins *origins, struct python_point point, unsigned remove);

/* For the value of an expression in a frame, at the session's present moment. */
void origins_add_value(struct origins *origins, uint32_t tid, uint64_t frame, struct language_object value);

void origins_follow(struct origins *origins);
void origins_close(struct origins *origins);
