/* The answers that any packet may get. */
#pragma once

#include "host/gdb/server_state.h"

void reply_ok(struct server *server);

/* Replaces the answer so far with an error, whose text is the last failure note. */
void reply_failure(struct server *server);
#define reply_refuse(server, ...) (failure_note(__VA_ARGS__), reply_failure(server))

/* Shows a line in the client's console. Only while it waits for a stop or for a monitor command. */
void reply_say(struct server *server, const char *text);
