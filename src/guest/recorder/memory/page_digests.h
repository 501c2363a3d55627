/* Hashes all writable memory, and finds what differs from last time. */
#pragma once

#include "guest/recorder/base/runtime.h"

/* Adds to the open event the digests that differ from those last recorded in this stream. */
void page_digests_record(enum record_type type);

/* For a new stream. */
void page_digests_reset(void);

/* Has the next record list every page, for a replay that begins here, and still say which have left, for one
 * that does not. */
void page_digests_restate_next(void);

/* For a call whose outputs are unknown: the second adds to the open event each page that has changed since
 * the first. The token is held from one to the other. */
void page_digests_remember(void);
void page_digests_record_writes(void);
