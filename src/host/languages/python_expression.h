/* Python's expressions, as far as they can be read from memory: names, attributes, subscripts, literals,
 * len(), arithmetic, comparisons, `in`, `is`, `and`, `or` and `not`. */
#pragma once

#include "host/languages/python_frames.h"

/* These return false with a failure note. The first looks only at the syntax. */
bool python_expression_check(const char *text);
bool python_evaluate(struct python *python, uint64_t frame, const char *text, struct language_object *result);

bool python_is_true(const struct python *python, struct language_object object);
