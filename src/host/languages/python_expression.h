/* Python's expressions, as far as they can be read from memory: names, attributes, subscripts, literals,
 * len(), arithmetic, comparisons, `in`, `is`, `and`, `or` and `not`. */
#pragma once

#include "host/languages/python_frames.h"

/* These return false with a failure note. The first looks only at the syntax. */
bool python_expression_check(const char *text);
bool python_evaluate(struct python *python, uint64_t frame, const char *text, struct language_object *result);

/* The same, but wherever the text has the alias's name, which may be any expression, that is its object. */
bool python_evaluate_with(struct python *python, uint64_t frame, const char *text,
                          const struct named_object *alias, struct language_object *result);

/* The slot of a dict's value that goes with a key, or of another container's item that equals it; or 0. */
uint64_t python_find_entry(const struct python *python, uint64_t container, struct language_object key);

bool python_is_true(const struct python *python, struct language_object object);
