/* A container may be the right one, and have the wrong items. These find what last added or removed any. */
#pragma once

#include "host/why/python/hops.h"

/* Returns whether anything has changed a container's length since it was made. */
bool lengths_follow(struct chain *chain);

/* With the session at the load of an item or attribute. If that is missing and was removed, this adds that
 * hop in place of the leads. */
void lengths_find_removal(struct origins *origins, const struct python_point *point);
