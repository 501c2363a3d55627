/* Stop replies, which tell the client why the program is no longer moving. */
#pragma once

#include "host/gdb/server_state.h"

void stops_report(struct server *server, const struct run_result *result, bool is_reverse);

/* Reports a stop with no reason but a signal, which may be 0. */
void stops_report_plain(struct server *server, uint32_t tid, int signal_number);
void stops_report_exit(struct server *server);

packet_handler handle_last_stop;
