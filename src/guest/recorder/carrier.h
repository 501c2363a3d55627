/* Sends the private pages of a snapshot to the supervisor. A copy-on-write child does that while the program
 * runs on. */
#pragma once

#include "guest/recorder/runtime.h"

/* Whether a mapping is as it was in such a child, and its pages there are all that replay lacks. */
bool carrier_can_take(const struct mapping *mapping);

/* `slot` is the space whose ring they go through. */
void carrier_send(uint32_t slot);
