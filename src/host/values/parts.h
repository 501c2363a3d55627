/* Names the member or element of a value that lies at some offset in it. */
#pragma once

#include "host/values/expression.h"

/* Appends a path such as `.accounts[2].lock`, which ends at a number, a pointer or a union, or at the first
 * part for whose type's name `is_whole` is true. */
void binding_name_part(const struct binding *binding, uint64_t offset, bool (*is_whole)(const char *type),
                       struct byte_buffer *path);
