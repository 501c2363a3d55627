/* Decides whether a thread has missed its notification. */
#pragma once

#include "host/why/hang_waits.h"

/* It has if the last came before it began to wait, and it has never read what the notifier changed just
 * before that. A thread that did read it, and waits all the same, is waiting for something more. If it has,
 * the steps that show so are added. */
bool wakeup_was_lost(struct hang *hang, const struct waiter *waiter, struct explanation *explanation);
