/* The ends of processes: our own, and those that we started. */
#pragma once

/* Ends the calling process by a signal, with no core dump. Returns a status to exit with if that fails. */
int dying_of_signal(int number);

/* Kills and reaps every descendant that it may. The caller is a subreaper, so none can slip away. */
void dying_end_descendants(void);
