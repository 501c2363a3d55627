#include "host/ask/syscalls/addresses.h"

#include "host/ask/syscalls/constants.h"
#include "host/ask/syscalls/literals.h"

#include <arpa/inet.h>
#include <string.h>

#define PATH_OFFSET offsetof(struct sockaddr_un, sun_path)

bool address_read(const struct call *call, uint64_t place, uint64_t size, struct socket_address *address) {
    memset(address, 0, sizeof *address);
    address->size = min_u64((uint32_t)size, sizeof address->local);
    return address->size >= sizeof address->family && call_read(call, place, address->bytes, address->size);
}

bool address_of_argument(const struct call *call, size_t index, struct socket_address *address) {
    uint32_t size = (uint32_t)call->arguments[index + 1];
    return (call->signature.kinds[index] == SOCKADDR ||
            call_read(call, call->arguments[index + 1], &size, sizeof size)) &&
           address_read(call, call->arguments[index], size, address);
}

static const char *host_of(const struct socket_address *address, char text[INET6_ADDRSTRLEN]) {
    return inet_ntop(address->family,
                     address->family == AF_INET ? (const void *)&address->inet.sin_addr
                                                : (const void *)&address->inet6.sin6_addr,
                     text, INET6_ADDRSTRLEN);
}

const char *address_path(const struct socket_address *address) {
    return address->family == AF_UNIX && address->bytes[PATH_OFFSET] != '\0' ? address->bytes + PATH_OFFSET
                                                                             : NULL;
}

void address_spell(struct byte_buffer *text, const struct socket_address *address) {
    const char *path = address_path(address);
    char host[INET6_ADDRSTRLEN];
    byte_buffer_append_text(text, "{sa_family=");
    constants_spell(text, FAMILY, address->family);
    if (address->family == AF_INET) {
        byte_buffer_format(text, ", sin_port=htons(%u), sin_addr=inet_addr(\"%s\")",
                           ntohs(address->inet.sin_port), host_of(address, host));
    } else if (address->family == AF_INET6) {
        byte_buffer_format(text, ", sin6_port=htons(%u), inet_pton(AF_INET6, \"%s\", &sin6_addr)",
                           ntohs(address->inet6.sin6_port), host_of(address, host));
    } else if (path != NULL) {
        byte_buffer_append_text(text, ", sun_path=");
        literal_string(text, path, strlen(path), false);
    } else if (address->family == AF_UNIX && address->size > PATH_OFFSET) {
        byte_buffer_append_text(text, ", sun_path=@");
        literal_string(text, address->bytes + PATH_OFFSET + 1, address->size - PATH_OFFSET - 1, false);
    } else if (address->size > sizeof address->family) {
        byte_buffer_append_text(text, ", ...");
    }
    VECTOR_PUSH(text, '}');
}

char *address_briefly(const struct socket_address *address) {
    char host[INET6_ADDRSTRLEN];
    switch (address->family) {
    case AF_INET:
        return heap_format("%s:%u", host_of(address, host), ntohs(address->inet.sin_port));
    case AF_INET6:
        return heap_format("[%s]:%u", host_of(address, host), ntohs(address->inet6.sin6_port));
    case AF_UNIX:
        return address->size > PATH_OFFSET && address_path(address) == NULL
                   ? heap_format("@%s", address->bytes + PATH_OFFSET + 1)
                   : NULL;
    default:
        return NULL;
    }
}
