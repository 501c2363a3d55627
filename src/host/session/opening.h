/* Gives a session its debuggee and its timeline, at first and whenever it is sent to another process. */
#pragma once

#include "host/session/state.h"

/* By the session's `options`. */
enum session_outcome session_open(struct session *session);
void session_close(struct session *session);

/* Whether a moment is within the reach of the present timeline, if it exists at all. */
bool session_holds(const struct session *session, struct moment_name name);

/* Opens the process that has a moment. If that fails, the session is at the beginning of the one that it had.
 */
bool session_open_again(struct session *session, struct moment_name name);
