/* `run`, `run EVENT`, `restart` and `seek-ticks`, which arrive as a vRun and then a resumption.
 *
 * gdb reads the program's libraries between the two, so a seek is best over by then. But it can be
 * interrupted, or shown an error, only while it waits for a stop. So a long seek is finished in the
 * resumption, and an exec event makes gdb read the libraries again if they have changed. A bad goal leaves
 * the replay where it was. */
#pragma once

#include "host/gdb/server_state.h"

packet_handler handle_run;

/* Answers the resumption that follows. */
void restart_finish(struct server *server);
void restart_forget(struct restart *restart);
