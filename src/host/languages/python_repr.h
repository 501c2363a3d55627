/* Spells objects as repr() would, within limits on depth and size. A class's own __repr__ is not run: such an
 * object, like a plain one, is shown with its attributes. The text is safe for a terminal. */
#pragma once

#include "host/languages/python_objects.h"

void python_repr(const struct python *python, struct language_object object, struct byte_buffer *text);

/* As str() would for a built-in exception, on the heap. Before 3.12 `value` may be what the exception is yet
 * to be made from. */
char *python_exception_message(const struct python *python, uint64_t type, uint64_t value);
