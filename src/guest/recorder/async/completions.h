/* Carries an io_uring's completions, and their data, over to the program. */
#pragma once

#include "guest/recorder/async/uring.h"

/* Whether the kernel has anything that the program's views lack. */
bool completions_are_ready(const struct uring *ring);

/* Adds that to the open event. */
void completions_deliver(struct uring *ring);

/* Forgets a request that the kernel has not taken. */
void completions_retract(struct uring *ring, struct request *request);

/* How many the program has yet to read. */
uint32_t completions_unread(const struct uring *ring);
