/* Gives a session its debuggee and its timeline, at first and whenever it is sent to another process or
 * snapshot. */
#pragma once

#include "host/session/state.h"

/* By the session's `options`. */
enum session_outcome session_open(struct session *session);
void session_close(struct session *session);

/* Opens the same process again, at the last snapshot from which it can come to an event, or else at its
 * start. If that fails, the session is at the beginning of the timeline that it had. */
bool session_open_before(struct session *session, uint64_t event);

uint64_t session_budget(const struct session *session);
bool session_should_stop(void *session, uint64_t event);

/* Whether a moment is within the reach of the present timeline or of a snapshot, if it exists at all. */
bool session_holds(const struct session *session, struct moment_name name);

/* Opens the process that has a moment. If that fails, the session is at the beginning of the one that it had.
 */
bool session_open_again(struct session *session, struct moment_name name);
