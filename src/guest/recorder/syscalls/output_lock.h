/* Has the writes to the recording's stdout or stderr numbered in the order in which they land, whichever
 * groups make them.
 *
 * The lock is never waited for with the token in hand by one while another waits for the token with the lock
 * in hand: all who write to a file keep the token, and all who write to anything else give it up first. */
#pragma once

#include "guest/recorder/base/thread.h"

/* Returns the lock; or NULL if the caller is to go on without it, as it has a signal or the holder is
 * stopped. */
_Atomic uint32_t *output_lock_take(uint32_t stream);
void output_lock_release(_Atomic uint32_t *lock);

/* The caller is going to take the lock. */
void output_lock_approach(void);

/* Whether a thread has since gone on to its write. If its process is exiting and it has not, it never will.
 */
bool output_lock_was_passed(const struct thread *thread);
