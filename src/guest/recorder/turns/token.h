/* A group's run token, for turn.c alone. Waiters take it for themselves, since one that was handed it might
 * be stopped. */
#pragma once

#include "guest/recorder/base/thread.h"

/* In the child of a fork, which must not take an orphan parent's hold for its own. */
void token_reset(void);

/* Returns the caller's group, which may have changed while it waited. A thread that has a signal, or comes
 * from a call of its own, waits urgently. */
struct group *token_take(bool has_offered);
void token_release(struct group *group);

/* Releases it, and waits a while for another to take it: with `needs_sleeper`, only if one was waiting. */
void token_offer(struct group *group, bool needs_sleeper, uint64_t patience);

/* Releases the token of a group whose spaces have all moved to another, and sends its waiters there. */
void token_abandon(struct group *group);

bool token_is_wanted(struct group *group);

/* Whether a process has ended, even if it is still a zombie, or has left for a program with no runtime. */
bool token_process_has_gone(uint32_t pid);
bool token_holder_has_gone(uint32_t outer_pid);

/* Has every other thread pass the token on at once, until the caller has had it. A handler may call it. */
void token_hurry(void);
