/* Recovers what was passed to a function from its caller, whose debug information may say how each argument
 * of a call was computed. */
#pragma once

#include "host/values/locations.h"

struct argument {
    const struct frame *caller; /* in which to evaluate the terms */
    const struct term *value;
    const struct term *target; /* of an indirect call, which must prove to be the function; or NULL */
};

/* Returns false unless it is certain that the call is the one that entered the function. */
bool call_sites_find_argument(struct arena *arena, const struct passed_value *passed,
                              const struct frame *frame, struct argument *argument);
