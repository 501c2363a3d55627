// A descriptor that arrives over a socket is mapped, and both sides then write through their mappings.
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

#include <sys/socket.h>

static int sockets[2];
static union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} control = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
static char byte;
static struct iovec data = {&byte, 1};
static struct msghdr message = {
    .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};

static void receive_and_map(void) {
    int fd = -1;
    CHECK(recvmsg(sockets[1], &message, 0) == 1);
    memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    atomic_int *words = map_file(fd, PAGE, MAP_SHARED);
    words[1] = words[2] + 1;
    words[0] = 1;
}

int main(void) {
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    pid_t child = start_child(receive_and_map);
    int fd = create_memfd(PAGE);
    atomic_int *words = map_file(fd, PAGE, MAP_SHARED);
    words[2] = random_value();
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    CHECK(sendmsg(sockets[0], &message, 0) == 1);
    SAY("%ld laps", spin_until(&words[0], 1));
    CHECK(words[1] == words[2] + 1);
    expect_exit(child, 0);
}
