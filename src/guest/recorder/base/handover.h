/* Receives a shared segment that is a file. Its descriptor is in the program's table only for a moment. */
#pragma once

#include "core/base/sys.h"

/* Maps the next that has come on the socket. Returns false if there is none, or no room. */
bool handover_map(int socket, uint64_t address, uint64_t size);
