/* Where in memory an operation took its result from, and which of its operands held what it stored. All of
 * these need the session at the point. A slot of 0 means that it is not known. */
#pragma once

#include "host/ask/python/rewind.h"

#define MOST_OPERANDS 256

/* The variable, attribute or item that it loads; or the item that it takes out of a built-in container, as
 * `get`, `pop` or an unpacking does. `level` is where it leaves the result. */
struct language_object operands_source(const struct rewind *rewind, const struct python_point *point,
                                       int level);

/* The only operand that is `object`, or -1. */
int operands_find(const struct rewind *rewind, const struct python_point *point, uint64_t object);

/* The only item of a container that is `object`; or of any of the operands; or a loop's next. */
struct language_object container_find_item(const struct python *python, uint64_t container, uint64_t object);
struct language_object operands_find_item(const struct rewind *rewind, const struct python_point *point,
                                          uint64_t object);

/* The first item of one container that is spelt otherwise than its counterpart in another of that length. */
struct language_object container_difference(const struct python *python, uint64_t one, uint64_t other);

/* Whether an object is one of the constants of the point's code, and so was made by the compiler. */
bool point_has_constant(const struct python *python, const struct python_point *point, uint64_t object);

/* An object, or if it is a bound method, what it is bound to. */
uint64_t object_behind_method(const struct python *python, uint64_t object);
