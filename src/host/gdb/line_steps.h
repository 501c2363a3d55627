/* Skips the steps of a `next` or `reverse-next` that stay within one source line, with which gdb would do
 * nothing. The script says when such a command begins and ends, and gives the function's line table. */
#pragma once

#include "host/gdb/server_state.h"
#include "host/session/movement.h"

/* Before a step. It may move the thread some way, within its line and frame. Success is STOPPED_AT_GOAL. */
struct run_result line_steps_skip(struct server *server, struct movement how);
/* After any movement. */
void line_steps_note(struct server *server, struct movement how, enum stop_reason reason);
void line_steps_forget(struct line_stepping *lines);
