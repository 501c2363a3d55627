/* Replays a tree of processes on several cores, when there is no debugger.
 *
 * A family is a program image and the forks that descend from it. Every member of the crew goes through the
 * images in order, and replays the families that it is first to claim. A helper claims only those that print
 * nothing and share no memory, so all that must be kept in order stays with the leader, and nobody ever waits
 * for another. */
#pragma once

#include "host/replay/replay.h"

struct crew;

typedef bool crew_work(struct trace *trace, struct crew *crew, void *context);

/* Has helper processes do the work, if the trace is one that gains by it. Returns NULL if it is not. */
struct crew *crew_start(struct trace *trace, crew_work *work, void *context);

/* Whether the caller is to replay the family of this image. */
bool crew_claim(struct crew *crew, const struct trace_stream *image);

/* Waits for the helpers if the leader has succeeded, and otherwise stops them. Returns whether all did. */
bool crew_finish(struct crew *crew, bool has_leader_succeeded);
