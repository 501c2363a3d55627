/* Waits in Python's terms. Its locks are built differently in each version, so they are known by their
 * objects, and their holders by the calls of their methods. */
#pragma once

#include "host/why/hang_waits.h"

/* For a thread that the visit is looking at, and that waits on a futex without end. If that is for one of
 * Python's locks, threads or conditions, it says so in the waiter. */
void hang_python_classify(struct waiter *waiter, struct visit *visit);

/* What the line that the visit's thread is at calls the lock that it is taking. On the heap, or NULL. */
char *hang_python_name(const struct visit *visit);

/* Replays, if any waits for such a lock, to find who holds it. Returns false if the inquiry has failed. */
bool hang_python_trace_back(struct hang *hang);
