// Datagrams: passed descriptors, truncation, and several messages in one call.
#include "support/check.h"

#include <sys/socket.h>

static void pass_descriptor(int sender, int receiver) {
    struct pipe_ends ends = make_pipe();
    int value = random_value();
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct iovec piece = {&value, sizeof value};
    struct msghdr message = {
        .msg_iov = &piece, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    struct cmsghdr *header = (struct cmsghdr *)control;
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &ends.read, sizeof(int));
    CHECK(sendmsg(sender, &message, 0) == sizeof value);

    memset(control, 0, sizeof control);
    value = 0;
    piece.iov_len = 2;
    CHECK(recvmsg(receiver, &message, 0) == 2 && message.msg_flags == MSG_TRUNC);
    int passed;
    memcpy(&passed, CMSG_DATA(header), sizeof passed);
    send_value(ends.write, value);
    CHECK(passed == ends.write + 1 && receive_value(passed) == value);
    SAY("descriptor %d with %d", passed, value);
}

int main(void) {
    int pair[2];
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    pass_descriptor(pair[0], pair[1]);

    int values[2] = {random_value(), random_value()};
    struct iovec pieces[] = {{&values[0], sizeof(int)}, {&values[1], sizeof(int)}};
    struct mmsghdr batch[] = {{.msg_hdr = {.msg_iov = &pieces[0], .msg_iovlen = 1}},
                              {.msg_hdr = {.msg_iov = &pieces[1], .msg_iovlen = 1}}};
    CHECK(sendmmsg(pair[0], batch, 2, 0) == 2 && batch[1].msg_len == sizeof(int));
    memset(values, 0, sizeof values);
    batch[1].msg_len = 0;
    CHECK(recvmmsg(pair[1], batch, 2, 0, NULL) == 2 && batch[1].msg_len == sizeof(int) && values[1] != 0);
    SAY_BYTES(values);

    // With MSG_TRUNC the result exceeds what was stored.
    char small[4] = "xxx";
    send_value(pair[0], random_value());
    CHECK(recv(pair[1], small, 1, MSG_TRUNC) == sizeof(int) && small[1] == 'x');
    SAY_BYTES(small);
}
