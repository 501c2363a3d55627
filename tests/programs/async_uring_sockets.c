// io_uring accepts and receives, into buffers that were provided beforehand, and cancels what is pending.
#include "support/uring.h"

#include <netinet/in.h>
#include <sys/socket.h>

enum { ACCEPT_MULTISHOT = 1, GROUP = 3, RING_GROUP = 4 };

static struct ring ring;
static int client;
static int server;

static void accept_clients(void) {
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr_in peer = {0};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(listener, (void *)&address, size) == 0 && listen(listener, 4) == 0);
    CHECK(getsockname(listener, (void *)&address, &size) == 0);
    QUEUE(&ring, OP_ACCEPT, .ioprio = ACCEPT_MULTISHOT, .fd = listener, .addr = AT(&peer), .off = AT(&size),
          .user_data = 1);
    submit(&ring, 0);
    for (int round = 0; round < 2; round++) {
        client = socket(AF_INET, SOCK_STREAM, 0);
        CHECK(connect(client, (void *)&address, sizeof address) == 0);
        const struct cqe accepted = take(&ring);
        CHECK(accepted.res > 0 && (accepted.flags & CQE_MORE) && peer.sin_family == AF_INET);
        server = accepted.res;
        SAY("port %d", peer.sin_port);
    }
    QUEUE(&ring, OP_ASYNC_CANCEL, .addr = 1, .user_data = 2);
    expect_both(&ring, 1, -ECANCELED, 2, 0);
}

static void receive_message(void) {
    int pair[2];
    int value = 0;
    const int sent = random_value();
    char control[CMSG_SPACE(sizeof(struct ucred)) + 8] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&value, 3},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    CHECK(setsockopt(pair[0], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0);
    QUEUE(&ring, OP_RECVMSG, .fd = pair[0], .addr = AT(&message), .user_data = 1);
    QUEUE(&ring, OP_SEND, .fd = pair[1], .addr = AT(&sent), .len = sizeof sent, .user_data = 2);
    expect_both(&ring, 1, 3, 2, sizeof sent);
    CHECK(value == (sent & 0xffffff) && message.msg_flags == MSG_TRUNC &&
          message.msg_controllen == sizeof control - 8);
    SAY_BYTES(control);
}

static int receive_into(const int *buffers, bool goes_on) {
    const int sent = random_value();
    send_value(client, sent);
    const struct cqe entry = take(&ring);
    const int id = (int)(entry.flags >> CQE_BUFFER_SHIFT);
    CHECK(entry.res == sizeof sent && buffers[id] == sent && !!(entry.flags & CQE_MORE) == goes_on);
    SAY("buffer %d has %d", id, buffers[id]);
    return id;
}

static void use_provided_buffers(void) {
    static int buffers[4];
    QUEUE(&ring, OP_PROVIDE_BUFFERS, .fd = 2, .addr = AT(buffers + 1), .len = sizeof(int), .off = 1,
          .buf_index = GROUP);
    expect_completion(&ring, 0, 0);
    for (int id = 1; id <= 2; id++) {
        QUEUE(&ring, OP_RECV, SQE_BUFFER_SELECT, .fd = server, .buf_index = GROUP);
        CHECK(receive_into(buffers, false) == id);
    }
}

static void use_ring_of_buffers(void) {
    static int buffers[2];
    struct provided_entry *entries = map_private(PAGE);
    CHECK(register_with(&ring, REGISTER_PBUF_RING, &(struct buf_reg){AT(entries), 2, .bgid = RING_GROUP},
                        1) == 0);
    for (uint16_t tail = 0; tail < 7; tail++) {
        entries[tail % 2].addr = AT(buffers + tail % 2);
        entries[tail % 2].len = sizeof(int);
        entries[tail % 2].bid = tail % 2;
        __atomic_store_n(&entries->tail, tail + 1, __ATOMIC_RELEASE);
        if (tail == 1) {
            QUEUE(&ring, OP_RECV, SQE_BUFFER_SELECT, RECV_MULTISHOT, server, .buf_index = RING_GROUP,
                  .user_data = 9);
        }
        if (tail >= 1) {
            CHECK(receive_into(buffers, true) == (tail - 1) % 2);
        }
    }
    QUEUE(&ring, OP_ASYNC_CANCEL, .addr = 9, .user_data = 2);
    expect_both(&ring, 9, -ECANCELED, 2, 0);
}

// Nothing may reach a buffer whose read has not completed.
static void cancel_and_time_out(void) {
    int untouched = 5;
    for (int round = 0; round < 2; round++) {
        QUEUE(&ring, OP_RECV, .fd = server, .addr = AT(&untouched), .len = sizeof untouched, .user_data = 1);
    }
    QUEUE(&ring, OP_ASYNC_CANCEL, .addr = 1, .op_flags = CANCEL_ALL, .user_data = 2);
    submit(&ring, 3);
    for (int round = 0; round < 3; round++) {
        const struct cqe entry = take(&ring);
        CHECK(entry.res == (entry.user_data == 1 ? -ECANCELED : 2));
    }
    const struct timespec soon = {.tv_nsec = 1000000};
    QUEUE(&ring, OP_RECV, SQE_IO_LINK, .fd = server, .addr = AT(&untouched), .len = sizeof untouched,
          .user_data = 1);
    QUEUE(&ring, OP_LINK_TIMEOUT, .addr = AT(&soon), .len = 1, .user_data = 2);
    untouched++;
    expect_both(&ring, 1, -ECANCELED, 2, -ETIME);
    CHECK(untouched == 6);
}

int main(void) {
    ring = make_ring(8, 0);
    accept_clients();
    receive_message();
    use_provided_buffers();
    use_ring_of_buffers();
    cancel_and_time_out();
}
