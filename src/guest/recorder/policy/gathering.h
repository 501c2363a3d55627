/* The threads of a group gather at aims until none of them can run, and then one is chosen to go on. One
 * waiter keeps watch for that, and the rest sleep. No wait is without a limit, since a thread that seems
 * to run may be dead, or may be waiting for a waiter in some way that cannot be seen. */
#pragma once

#include "guest/recorder/base/thread.h"

/* Makes the caller a waiter, at its `visit` to an aim. Returns false if it has been chosen at once. */
bool gathering_join(uint16_t aim, uint32_t visit);

/* Gives up the token until the caller is chosen, or has a signal. It is at an event. */
void gathering_wait(void);

/* The caller is getting nowhere. Lets a waiter go on, and returns whether there was one. */
bool gathering_excuse(void);

bool gathering_has_waiters(void);
