/* The packets about shared libraries and their thread-local variables. */
#pragma once

#include "host/gdb/server_state.h"

/* Appends the list, in the XML of qXfer:libraries-svr4. */
void libraries_list(struct server *server, struct byte_buffer *document);

packet_handler handle_debug_slot, handle_symbol, handle_tls_address;
