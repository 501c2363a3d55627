/* Threads as the client sees and selects them. */
#pragma once

#include "host/gdb/server_state.h"

/* A tid of 0 is the client's general thread. */
bool threads_find(const struct server *server, uint32_t tid, struct thread_view *view);

/* The pid of the waiting process that has a thread, or 0. */
uint32_t threads_waiting_owner(const struct server *server, uint32_t tid);
/* Makes threads_find give this view of a thread, even if it has ended. NULL stops that. */
void threads_pretend(struct server *server, const struct thread_view *view);

void threads_add_id(struct server *server, uint32_t tid);

/* Appends the threads and their names, in the XML of qXfer:threads. */
void threads_describe(struct server *server, struct byte_buffer *document);

packet_handler handle_select_thread, handle_thread_alive, handle_current_thread, handle_list_threads;
