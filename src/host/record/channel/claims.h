/* Whatever a recorded process can hold names it as the owner: a message slot, the slot of a child or of a
 * snapshot's pages, a run token, an output lock. None of these is ever taken from a live owner. */
#pragma once

#include "host/record/channel/slots.h"

/* Frees all that a process held. It has ended, or replaced its image, and its last messages have been read.
 */
void claims_release(struct slots *slots, uint32_t pid);
