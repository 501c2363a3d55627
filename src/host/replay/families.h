/* Shares out a trace's programs among processes that each replay some.
 *
 * A family is a program image and the forks that descend from it. Each process goes through the images in
 * order, and replays those that it is first to claim. Families that share memory are left to one of them, the
 * leader. */
#pragma once

#include "host/trace/contents.h"

#define MOST_WORKERS 15

struct families;

/* How many there are besides one, of those that this process may use; up to MOST_WORKERS. */
size_t families_spare_cores(void);

/* How many workers besides the leader the trace would gain by. */
size_t families_workers_wanted(const struct trace *trace);

/* Comes before the forks. With `keeps_output`, families that print are left to the leader too. */
struct families *families_open(struct trace *trace, bool keeps_output);
void families_close(struct families *families);
void families_join_as_worker(struct families *families);

/* A replay's `claims`, with the families as its context. */
bool families_claim(void *context, const struct trace_stream *image);
