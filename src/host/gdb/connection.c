#include "host/gdb/connection.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

static int listen_at(const struct addrinfo *address) {
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0) {
        return -1;
    }
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, address->ai_addr, address->ai_addrlen) != 0 || listen(listener, 1) != 0) {
        int error = errno;
        close(listener);
        errno = error;
        return -1;
    }
    return listener;
}

static int open_listener(const char *host, uint16_t port) {
    char service[8];
    snprintf(service, sizeof service, "%u", port);
    struct addrinfo *addresses;
    int error = getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (error != 0) {
        failure_note("cannot listen on '%s': %s; give -h an address of this machine", host,
                     gai_strerror(error));
        return -1;
    }
    int listener = -1;
    for (const struct addrinfo *address = addresses; address != NULL && listener < 0;
         address = address->ai_next) {
        listener = listen_at(address);
    }
    if (listener < 0) {
        failure_note(
            "cannot listen on %s port %u: %s; choose another with -h or -s, where 0 picks a free port", host,
            port, strerror(errno));
    }
    freeaddrinfo(addresses);
    return listener;
}

static uint16_t port_of(int listener) {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address = {.six = {0}};
    socklen_t size = sizeof address;
    getsockname(listener, &address.any, &size);
    return ntohs(address.any.sa_family == AF_INET6 ? address.six.sin6_port : address.four.sin_port);
}

struct connection *connection_open(const char *host, uint16_t port) {
    int listener = open_listener(host, port);
    if (listener < 0) {
        return NULL;
    }
    struct connection *connection = heap_allocate(sizeof *connection);
    connection->listener = listener;
    connection->port = port_of(listener);
    connection->client = connection->debugger = -1;
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGHUP);
    sigprocmask(SIG_BLOCK, &set, &connection->original_mask);
    connection->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (connection->signals < 0) {
        failure_note("cannot watch for signals: %s; raise the limit on open files", strerror(errno));
        connection_close(connection);
        return NULL;
    }
    return connection;
}

void connection_hang_up(struct connection *connection) {
    if (connection->client >= 0) {
        close(connection->client);
        connection->client = -1;
    }
}

void connection_close(struct connection *connection) {
    connection_hang_up(connection);
    close(connection->listener);
    if (connection->signals >= 0) {
        close(connection->signals);
    }
    free(connection->last_sent.items);
    free(connection);
}

static void read_signals(struct connection *connection) {
    for (struct signalfd_siginfo info; read(connection->signals, &info, sizeof info) == sizeof info;) {
        /* The terminal's Ctrl-C reaches a debugger that we started too, and is its business. */
        if (info.ssi_signo != SIGINT || connection->debugger < 0) {
            connection->ending_signal = (int)info.ssi_signo;
            connection->is_ending = true;
        }
    }
}

/* Returns the events that `descriptor` has. It stops waiting if a signal comes or the debugger exits. */
static int wait_for(struct connection *connection, int descriptor, short events, int timeout) {
    struct pollfd watched[] = {
        {descriptor, events, 0}, {connection->signals, POLLIN, 0}, {connection->debugger, POLLIN, 0}};
    poll(watched, COUNT_OF(watched), timeout);
    if (watched[1].revents != 0) {
        read_signals(connection);
    }
    connection->is_ending |= watched[2].revents != 0;
    return watched[0].revents;
}

bool connection_accept(struct connection *connection) {
    while (connection->client < 0 && !connection->is_ending) {
        if (wait_for(connection, connection->listener, POLLIN, -1) == 0) {
            continue;
        }
        connection->client = accept4(connection->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (connection->client < 0 && errno != EAGAIN && errno != ECONNABORTED) {
            report("cannot accept a connection: %s", strerror(errno));
            return false;
        }
    }
    if (connection->is_ending) {
        return false;
    }
    setsockopt(connection->client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    connection->acknowledges = true;
    connection->has_interrupt = false;
    connection->parser.state = PARSER_BETWEEN;
    connection->inbox_next = connection->inbox_size = connection->last_sent.count = 0;
    return true;
}

static void send_bytes(struct connection *connection, const void *bytes, size_t size) {
    for (size_t done = 0; done < size && connection->client >= 0 && !connection->is_ending;) {
        ssize_t sent = send(connection->client, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent >= 0) {
            done += (size_t)sent;
        } else if (errno == EAGAIN) {
            wait_for(connection, connection->client, POLLOUT, -1);
        } else if (errno != EINTR) {
            connection_hang_up(connection);
        }
    }
}

void connection_send(struct connection *connection, const struct byte_buffer *body) {
    connection->last_sent.count = 0;
    packet_frame(&connection->last_sent, body);
    send_bytes(connection, connection->last_sent.items, connection->last_sent.count);
}

static void acknowledge(struct connection *connection, const char *mark) {
    if (connection->acknowledges) {
        send_bytes(connection, mark, 1);
    }
}

static void refuse(struct connection *connection, const char *what) {
    struct byte_buffer body = {0};
    packet_add(&body, "E.%s", what);
    connection_send(connection, &body);
    free(body.items);
}

static void handle_trouble(struct connection *connection, enum packet_event event) {
    if (event == PACKET_INTERRUPT) {
        connection->has_interrupt = true;
    } else if (event == PACKET_RESEND && connection->acknowledges) {
        send_bytes(connection, connection->last_sent.items, connection->last_sent.count);
    } else if (event == PACKET_OVERSIZED) {
        report("refused an oversized packet of %zu bytes; the debugger must keep to %lu",
               connection->parser.size, PACKET_MAX_BYTES);
        acknowledge(connection, "+");
        refuse(connection, "oversized packet");
    } else if (event == PACKET_CORRUPT) {
        report("refused a malformed packet, which is cut short or fails its checksum; send it again");
        acknowledge(connection, "-");
        if (!connection->acknowledges) {
            refuse(connection, "malformed packet: bad checksum");
        }
    }
}

static void fill_inbox(struct connection *connection) {
    ssize_t got = recv(connection->client, connection->inbox, sizeof connection->inbox, 0);
    connection->inbox_next = 0;
    connection->inbox_size = got > 0 ? (size_t)got : 0;
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
        connection_hang_up(connection);
    }
}

bool connection_receive(struct connection *connection, struct cursor *packet) {
    struct packet_parser *parser = &connection->parser;
    while (connection->client >= 0 && !connection->is_ending) {
        if (connection->inbox_next == connection->inbox_size) {
            if (wait_for(connection, connection->client, POLLIN, -1) != 0) {
                fill_inbox(connection);
            }
            continue;
        }
        enum packet_event event = packet_parser_feed(parser, connection->inbox[connection->inbox_next++]);
        if (event == PACKET_READY) {
            acknowledge(connection, "+");

            *packet = (struct cursor){.at = parser->body, .end = parser->body + parser->size};
            return true;
        }
        handle_trouble(connection, event);
    }
    return false;
}

bool connection_take_interrupt(struct connection *connection) {
    int events = wait_for(connection, connection->client, POLLIN | POLLRDHUP, 0);
    bool had_client = connection->client >= 0;
    if (events != 0 && connection->inbox_next == connection->inbox_size) {
        fill_inbox(connection);
    }
    /* A packet that comes early is left for later: the parser still holds the one being answered. */
    while (connection->inbox_next < connection->inbox_size &&
           connection->inbox[connection->inbox_next] != '$') {
        uint8_t byte = connection->inbox[connection->inbox_next++];
        connection->has_interrupt |= packet_parser_feed(&connection->parser, byte) == PACKET_INTERRUPT;
    }
    bool has_left = (events & POLLRDHUP) != 0 || (had_client && connection->client < 0);
    bool is_interrupted = connection->has_interrupt || connection->is_ending || has_left;
    connection->has_interrupt = false;
    return is_interrupted;
}
