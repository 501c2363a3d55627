/* Finds where another thread's write came between two of one thread's accesses, and that mattered. */
#pragma once

#include "host/why/misuse.h"

/* For a read that got what another thread wrote: whether its thread had come there by testing the old value.
 */
struct misuse interleaving_after_check(struct past *past, instant read, instant written, struct spot bytes);

/* Whether, before an instant, a thread replaced another's write to these bytes with what it had made from the
 * value before that. */
struct misuse interleaving_lost_update(struct past *past, instant at, struct spot bytes);
