/* Replays a tree of processes on several cores, when there is no debugger.
 *
 * The leader and each worker that it forks replay the families that they claim. All that must be kept in
 * order stays with the leader, so nobody ever waits for another. */
#pragma once

#include "host/replay/apply/replay.h"

struct workers;

typedef bool workers_job(struct trace *trace, struct workers *workers, void *context);

/* Has worker processes do the work, if the trace is one that gains by it. Returns NULL if it is not. */
struct workers *workers_start(struct trace *trace, workers_job *work, void *context);

/* A replay's `claims`, with the workers as its context. */
bool workers_claim(void *context, const struct trace_stream *image);

/* Waits for the workers if the leader has succeeded, and otherwise stops them. Returns whether all did. */
bool workers_finish(struct workers *workers, bool has_leader_succeeded);
