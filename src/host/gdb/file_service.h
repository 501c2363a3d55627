/* vFile: read-only access to the trace's copies, and to what /proc would say about the recorded process.
 * No other file of this machine is ever served. */
#pragma once

#include "host/gdb/server_state.h"

packet_handler handle_file;

/* Closes what the client has left open. */
void file_service_close_all(struct client *client);
