/* Takes a session out of the present program: back over its exec, or into another process. Each function ends
 * any diversion, prints nothing, and answers as session_seek does. */
#pragma once

#include "host/replay/requests.h"

struct session;

/* Whether it stands at the first instruction of a program, and has the one before that in its history. */
bool session_is_after_exec(const struct session *session);
/* From there, to the syscall that began the program. */
struct run_result session_go_before_exec(struct session *session);
/* To the first instruction of the process with this pid that was the last to be made before an event. */
struct run_result session_go_to_birth(struct session *session, uint32_t pid, uint64_t event);
/* To just after an event, in whichever process has it. */
struct run_result session_go_to_any_event(struct session *session, uint64_t event);
/* To before the instruction by which another process hit a watchpoint. */
struct run_result session_go_to_writer(struct session *session, struct foreign_writer writer);
