/* The ring through which this address space's stream reaches the supervisor. The caller holds the token. */
#pragma once

#include "guest/recorder/base/runtime.h"

/* After runtime_use_slot. */
void ring_open(void);

/* Bytes that cannot be read go in as zeros. */
void ring_put(const void *bytes, uint64_t size);

/* The same for a few bytes of the runtime's own. */
void ring_put_fixed(const void *bytes, size_t size);

/* Lets the supervisor see all that has been put. It sees bytes sooner only if they outgrow the ring. */
void ring_publish(void);

/* What follows goes into that epoch's segment. */
void ring_enter_epoch(uint32_t epoch);

/* Waits until the supervisor has taken everything. */
void ring_flush(void);

/* Gives up the mailbox, which holds what other processes have written, once it is of no more use. */
void ring_leave_mailbox(void);
