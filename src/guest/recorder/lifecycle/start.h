/* Starts the runtime in a new program image. */
#pragma once

#include "guest/recorder/base/runtime.h"

/* For boot.S. Returns only if the segments cannot be attached. */
void start_image(uint32_t slot, struct launch_segments segments);

/* The part of that which a process that is attached to needs as well. */
void start_space(uint32_t slot);
