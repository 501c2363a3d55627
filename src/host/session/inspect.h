/* Looks at a session's process as it is at the present moment. In a diversion, that is the copy. Pointers
 * last until the session next moves. */
#pragma once

#include "host/symbols/program.h"
#include "host/timeline/timeline.h"

struct session;

/* Its `image_start` is only a lower bound if the program has taken a snapshot since. */
struct moment session_moment(const struct session *session);

/* How many steps the present replay has come: from an event, or if that is 0 from the start of the process.
 */
uint64_t session_steps(const struct session *session, uint64_t *since_event);

/* These return false, noting no failure, if there is no such thread. Indexes follow the order of starting. If
 * a thread `began_earlier`, its ticks are TIME_NEVER, and so is its previous instruction until it has run. */
bool session_find_thread(const struct session *session, uint32_t tid, struct thread_view *view);
bool session_thread_at(const struct session *session, size_t index, struct thread_view *view);

/* Returns how many bytes it could read. Code appears without the recorder's patches. */
size_t session_read(struct session *session, uint64_t address, void *bytes, size_t size);

/* The exec that began the present program. */
const struct image_record *session_image(const struct session *session);

/* The memory, mappings and auxiliary vector, in the form that host/symbols takes. */
const struct program *session_program(struct session *session);

/* How the process is going to end: its exit code, or minus a signal. If the trace does not say, -SIGKILL. */
int session_exit_status(const struct session *session);

/* The memory that going backwards holds. */
struct timeline_usage session_usage(struct session *session);
