/* A trace, open at a moment of one of its processes. This is what every front end drives, and it knows no
 * protocol. Each part has a header of its own:
 *
 *   start.h      chooses the process, and the moment to begin at
 *   inspect.h    threads, registers, memory and the program
 *   trap_set.h   breakpoints, watchpoints and signals to stop for
 *   movement.h   running and stepping, forwards and backwards
 *   lines.h      going back over a whole source line
 *   seek.h       going straight to an event, a tick or a bookmark
 *   crossing.h   going back over an exec, or into another process
 *   clock.h      when a moment came in the recording
 *   bookmarks.h  moments that the user wants to come back to
 *   diversion.h  changing a throwaway copy, to call a function
 *
 * Time, threads and the reasons for a stop are as host/replay/debuggee.h defines them. Whatever returns
 * false, NULL or STOPPED_BY_FAILURE has noted a failure, unless its comment says otherwise.
 *
 * A long recording has snapshots, from which a session replays only what it needs. Times can still be
 * compared and used as goals, also with some steps added or taken away. But they jump at each snapshot, so
 * the difference of two is a count of steps only if none lies between them. Ticks need session_count_ticks.
 *
 * Only one session may exist at a time. To look at another process, seek a moment of it. */
#pragma once

#include "host/session/options.h"

struct session;

/* The session stands before the process's first instruction, or at a snapshot on the way to its start. The
 * trace must outlive it. */
enum session_outcome session_create(struct trace *trace, const struct session_options *options,
                                    struct session **created);

/* Leaves no process behind. */
void session_destroy(struct session *session);

/* Runs a new session on to the start in its options, printing the program's output. If the replay fails on
 * the way, what comes before the failure can still be debugged. If the start is a moment, STOPPED_AT_END
 * says that there is none such, with a failure note. */
struct run_result session_run_to_start(struct session *session);
