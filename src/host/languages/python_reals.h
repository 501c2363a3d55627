/* Writes a float as Python's repr does. */
#pragma once

#include "host/base/heap.h"

/* A part of a complex number needs no point if it is whole. */
void python_put_real(struct byte_buffer *text, double real, bool needs_point);
