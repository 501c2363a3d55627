/* A container may be the right one, and have the wrong items. These find what last added or removed any. */
#pragma once

#include "host/why/python/hops.h"

/* Returns whether anything has changed a container's length since it was made. */
bool lengths_follow(struct chain *chain);

/* With the session at a subscript of a dict that lacks the key: adds the hop that removed it, if any did. */
void lengths_find_removal(struct origins *origins, const struct python_point *point);
