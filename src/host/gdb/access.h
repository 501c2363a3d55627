/* Reading and writing registers and memory. A write that changes nothing always succeeds. */
#pragma once

#include "host/gdb/server_state.h"

packet_handler handle_read_registers, handle_write_registers, handle_read_register, handle_write_register,
    handle_read_memory, handle_write_hex, handle_write_binary, handle_write_siginfo;
