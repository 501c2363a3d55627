/* The program's local descriptor table, which replay is given too. */
#pragma once

/* Adds every entry to the open event, for a snapshot. */
void local_segments_restate(void);
