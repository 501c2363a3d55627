// A connection over loopback, with addresses and options returned through length pointers.
#include "support/process.h"

#include <netinet/in.h>
#include <sys/socket.h>

int main(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (struct sockaddr *)&address, length) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, (struct sockaddr *)&address, &length) == 0 && address.sin_port != 0);
    pid_t child = fork_checked();
    if (child == 0) {
        int client = socket(AF_INET, SOCK_STREAM, 0);
        CHECK(connect(client, (struct sockaddr *)&address, length) == 0);
        send_value(client, getpid());
        send_value(client, random_value());
        return 0;
    }

    // The address is cut to fit, while the length tells its full size.
    struct sockaddr_in peer = {0};
    length = 4;
    int server = accept4(listener, (struct sockaddr *)&peer, &length, SOCK_CLOEXEC);
    CHECK(server >= 0 && length == sizeof peer && peer.sin_port != 0 && peer.sin_addr.s_addr == 0);
    CHECK(getpeername(server, (struct sockaddr *)&peer, &length) == 0);
    int values[3] = {0};
    CHECK(recv(server, values, 2 * sizeof(int), MSG_WAITALL) == 2 * sizeof(int) && values[0] == child);
    CHECK(getsockopt(server, SOL_SOCKET, SO_TYPE, &values[2], &length) == 0 && values[2] == SOCK_STREAM);
    SAY_BYTES(peer);
    SAY_BYTES(values);
    expect_exit(child, 0);
}
