/* Stop replies, which tell the client why the program is no longer moving. */
#pragma once

#include "host/gdb/server_state.h"

void stops_report(struct server *server, const struct run_result *result, bool is_reverse);

/* Reports a stop with no reason but a signal, which may be 0. */
void stops_report_plain(struct server *server, uint32_t tid, int signal_number);
void stops_report_exit(struct server *server);
void stops_report_vfork_done(struct server *server);
/* Before the report of a change to memory: tells the user if another process made it. */
void stops_name_writer(struct server *server, struct foreign_writer writer);
/* The signal that the process is about to die of, if it is known to be at its end; otherwise 0. */
int stops_fatal_signal(struct server *server);

packet_handler handle_last_stop;
