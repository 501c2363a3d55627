/* The commands that gdb lacks. script/reprise_commands.py sends them as qRRCmd, as rr's front ends do. */
#pragma once

#include "host/gdb/server_state.h"

/* Fails, with the remedy, unless there is a checkpoint of that number. */
bool commands_check_checkpoint(const struct server *server, uint64_t id);

packet_handler handle_command, handle_monitor;
