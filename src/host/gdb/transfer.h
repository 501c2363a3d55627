/* qXfer: objects that the client reads a piece at a time. */
#pragma once

#include "host/gdb/server_state.h"

packet_handler handle_transfer, handle_read_feature;
