/* Sends the private pages of a snapshot to the supervisor. A copy-on-write child sends the anonymous ones
 * while the program runs on. */
#pragma once

#include "guest/recorder/base/runtime.h"

/* Whether a mapping is as it was in such a child, and its pages there are all that replay lacks. */
bool page_sender_can_take(const struct mapping *mapping);

bool page_sender_may_fork(void);

/* What the program has to wait for even if it forks. */
uint64_t page_sender_awaited_bytes(void);

/* `slot` is that of the ring that they go through. Unless it `forks`, the program waits. */
void page_sender_send(uint32_t slot, bool forks);
