/* Adds to a lesson what one replay has shown. */
#pragma once

#include "host/aim/conflicts.h"

void summary_add(struct lesson *lesson, const struct conflicts *conflicts);

/* The lesson's spot for a candidate, which is added if need be. Returns NULL if the lesson is full. */
struct spot *summary_place(struct lesson *lesson, struct candidate *candidate);
