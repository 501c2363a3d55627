/* The server's link to the outside: a listening socket, one client at a time, and the signals that end it.
 * Those signals are blocked from connection_open on, so that no replay process dies of the terminal's Ctrl-C.
 */
#pragma once

#include <signal.h>

#include "host/gdb/packet.h"

struct connection {
    int listener;
    int client; /* -1 if there is none */
    int signals;
    int debugger; /* a pidfd for the debugger that we started, or -1 */
    uint16_t port;
    sigset_t original_mask;

    bool acknowledges;
    bool has_interrupt; /* the client's, which waits for a movement to stop */
    int ending_signal;
    bool is_ending; /* by a signal, or because the debugger has exited */

    struct packet_parser parser;
    struct byte_buffer last_sent;
    size_t inbox_next;
    size_t inbox_size;
    uint8_t inbox[16 * KIB];
};

/* Port 0 picks a free one. Returns NULL on failure. */
struct connection *connection_open(const char *host, uint16_t port);
void connection_close(struct connection *connection);

/* Waits for a client. Returns false if the server is to end instead. */
bool connection_accept(struct connection *connection);
void connection_hang_up(struct connection *connection);

/* Waits for a sound packet, which lasts until the next call, and answers any that is not. Returns false if
 * the client has gone or the server is to end. */
bool connection_receive(struct connection *connection, struct cursor *packet);

/* A client that has gone is noticed by the next receive. */
void connection_send(struct connection *connection, const struct byte_buffer *body);

/* Does not wait. True once for each interrupt, and always when nobody is left to wait for an answer. */
bool connection_take_interrupt(struct connection *connection);
