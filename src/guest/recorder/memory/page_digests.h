/* Hashes all writable memory, and finds what differs from last time. */
#pragma once

#include "guest/recorder/base/runtime.h"

/* These add to the open event the digests that differ from those last recorded in this stream. A fingerprint
 * may leave out pages that have not been written lately. It returns how long it took, less what the next need
 * not do again. */
void page_digests_record_audit(void);
uint64_t page_digests_record_fingerprint(void);

/* For a new stream. */
void page_digests_reset(void);

/* Has the next record list every page, for a replay that begins here, and still say which have left, for one
 * that does not. */
void page_digests_restate_next(void);

/* For a call whose outputs are unknown: the second adds to the open event each page that has changed since
 * the first. The token is held from one to the other. */
void page_digests_remember(void);
void page_digests_record_writes(void);
