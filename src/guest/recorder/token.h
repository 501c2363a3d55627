/* The run token. Only its holder runs the program's code, touches the program's memory or writes events, and
 * it is given up only at an event. Waiters take it for themselves, since one that was handed it might be
 * stopped. */
#pragma once

#include "guest/recorder/threads.h"

/* In the child of a fork, which must not take an orphan parent's hold for its own. */
void token_reset(void);

void token_acquire(void);
void token_release(void);

/* Lets a waiter run first, if there is one. */
void token_yield(void);

/* The same for a thread that has just been woken, and may not be a waiter yet. */
void token_offer(void);

/* Whether a thread is asleep waiting for it. */
bool token_is_wanted(void);

/* Whether anything but the calling thread can reach the program's memory. */
bool token_is_shared(void);

/* Moves every space of the caller's group into that of `space`, and takes that group's token. The caller
 * holds the arena's lock, which this releases. */
void token_join_and_unlock(const struct space *space);
