/* How someone who wants to copy a running recording asks the recorder to bring it up to date and drop nothing
 * meanwhile. The asking and the answer are locks on bytes of the version file, so neither outlives its
 * process. */
#pragma once

#include "host/base/heap.h"

/* The asker's side. Returns, once the recorder has answered or has ended, a descriptor that keeps the hold
 * until it is closed; or -1. */
int hold_take(int directory);

/* The recorder's side. A request is a number, or 0 for none. */
int hold_listen(int directory);
uint64_t hold_request(int listener);
void hold_answer(int listener, uint64_t request);
