/* The packets of lldb's own that it needs to find the dynamic linker, and through that the libraries. */
#pragma once

#include "host/gdb/server_state.h"

packet_handler handle_process_info, handle_memory_region;
