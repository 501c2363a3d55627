/* Finds another thread's store between two accesses of a Python thread's. The interpreter's lock orders every
 * single access, so that is what a race is in Python. Each function that finds one adds its steps and its
 * conclusion. */
#pragma once

#include "host/why/explanation.h"
#include "host/why/python/origins.h"

/* The frame that met a stored value had used the same thing shortly before the store; or the frame that made
 * a store had tested what another thread then changed. */
bool python_find_interleaving(struct origins *origins, struct explanation *explanation);

/* A thread has overwritten another's store with a result of what it had read before. This replays, and so
 * ends the origins' session and leaves their rewind closed. */
bool python_find_lost_update(struct origins *origins, struct explanation *explanation);

struct step *python_add_step(struct explanation *explanation, const struct python_point *point,
                             const char *what);
