/* The addresses of sockets. */
#pragma once

#include "host/ask/syscalls/call.h"

#include <netinet/in.h>
#include <sys/un.h>

struct socket_address {
    union {
        sa_family_t family;
        struct sockaddr_in inet;
        struct sockaddr_in6 inet6;
        struct sockaddr_un local;
        char bytes[sizeof(struct sockaddr_un) + 1]; /* so that a path ends */
    };
    size_t size;
};

bool address_read(const struct call *call, uint64_t place, uint64_t size, struct socket_address *address);

/* For a SOCKADDR or OUT_SOCKADDR, whose size is in the next argument. */
bool address_of_argument(const struct call *call, size_t index, struct socket_address *address);

void address_spell(struct byte_buffer *text, const struct socket_address *address);

/* The file that it names, or NULL. */
const char *address_path(const struct socket_address *address);

/* "127.0.0.1:80", say, which is the caller's to free; or NULL. */
char *address_briefly(const struct socket_address *address);
