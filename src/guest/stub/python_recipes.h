/* Follows the recipe of a unit of Python's bytecode; see python_lessons.h. */
#pragma once

#include "core/base/bytes.h"

/* Appends pieces at *end. Returns false if the hit must be live. */
bool python_follow_recipe(uint64_t key, uint64_t frame, unsigned frame_code, uint8_t **end,
                          const uint8_t *limit);
