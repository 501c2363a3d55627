/* A replay cannot be changed, but a throwaway copy of it can: a diversion. To call a function, divert, build
 * its frame, point a thread at it, and move forwards until it comes to a breakpoint at its return address.
 * Only that thread runs, a fault stops it as a signal, and syscalls that would reach outside fail.
 *
 * The copy outlives the call, so that what it returned can be read. Going backwards or seeking ends it, as
 * does going forwards once every thread has been put back. */
#pragma once

#include "host/replay/debuggee.h"

struct session;

/* Does nothing if the session is diverted already. */
bool session_divert(struct session *session);
bool session_is_diverted(const struct session *session);

/* Goes back to the replay, at the moment at which it was left. Does nothing if there is no diversion. */
bool session_end_diversion(struct session *session);

/* These fail outside a diversion. */
bool session_write(struct session *session, uint64_t address, const void *bytes, size_t size);

/* The thread is in a call until it again has the pc and stack pointer of the first `before` given for it. */
bool session_change_thread(struct session *session, const struct thread_view *before,
                           const struct thread_view *after);

bool session_is_in_call(const struct session *session);

/* The thread that was last changed, or 0. */
uint32_t session_calling_thread(const struct session *session);
