/* Keeps the past of a long run within bounds, by dropping the entries of its stretches. */
#pragma once

#include "host/why/past/past.h"

struct stretch;

/* Drops a stretch's entries, which the caller then owns, and notes which words it wrote. */
void *forget_stretch(struct past *past, size_t number);

/* False only if a stretch that has been dropped certainly wrote none of these bytes. */
bool forgotten_may_have_written(const struct past *past, size_t number, struct spot bytes);
