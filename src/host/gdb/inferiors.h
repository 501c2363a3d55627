/* The processes that the client is attached to: several after a fork, until it detaches from some.
 *
 * The session is in one at a time. The others wait at their moments, each with its own breakpoints, and the
 * session goes to one only when the client looks into it or resumes it. So a child that gdb lets go at once
 * is never replayed for it. */
#pragma once

#include "host/gdb/server_state.h"

/* NULL if that is the session's process, or none that the client has. */
struct waiting_process *inferiors_find_waiting(struct server *server, uint32_t pid);
/* For a fork that the session has just stopped at. */
void inferiors_add_child(struct server *server, struct caught fork);
/* Takes the session to a process, if that is waiting. */
bool inferiors_enter(struct server *server, uint32_t pid);
/* Those of the process that the client is addressing. */
struct trap_set *inferiors_traps(struct server *server);

/* Does nothing unless the process is waiting. */
void inferiors_forget(struct server *server, uint32_t pid);
void inferiors_forget_all(struct server *server);

packet_handler handle_detach, handle_kill;
