/* Finds the handler of each packet, and holds those that are about the connection itself. */
#pragma once

#include "host/gdb/server_state.h"

/* Answers one client's packets until it goes. Returns whether it meant to. */
bool dispatch_serve_client(struct server *server);
