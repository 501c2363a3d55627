/* Tells a function call, which runs in a diversion, from an attempt to change the replay.
 *
 * The protocol has no packet for a call. gdb saves $_siginfo, builds a frame below the stack pointer, sets
 * registers and resumes; afterwards it puts the registers back. The diversion outlives the call, because the
 * rest of the expression may read what it returned. */
#pragma once

#include "host/gdb/server_state.h"

/* Whether a change may be made, in a diversion that these start if need be. If not, the reply is the error.
 */
bool calls_permit_memory(struct server *server, uint64_t address, size_t size);
bool calls_permit_registers(struct server *server);

/* Tells the user and the client that `what` cannot be changed. */
void calls_refuse_change(struct server *server, const char *what);

/* Ends any diversion, and expects no further call. */
bool calls_end(struct server *server);
