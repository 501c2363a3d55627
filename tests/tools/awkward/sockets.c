// Messages, addresses and options.
#include "awkward.h"

#include <linux/filter.h>
#include <linux/netlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#define RECEIVING_FLAGS (MSG_PEEK | MSG_TRUNC | MSG_WAITALL | MSG_CMSG_CLOEXEC)

struct pair {
    int receiver;
    int sender;
};

// The name is a path, so that runs in other directories do not meet.
static void bind_to(int fd, const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    unlink(path);
    CHECK(bind(fd, (struct sockaddr *)&address, sizeof address) == 0);
}

static struct pair local_pair(void) {
    int ends[2];
    CHECK(socketpair(AF_UNIX, (int)CHOOSE_FROM(SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET) | SOCK_NONBLOCK, 0,
                     ends) == 0);
    if (choose(2)) {
        bind_to(ends[1], "the-sender");
    }
    return (struct pair){temporary(ends[0]), temporary(ends[1])};
}

static void send_chunk(int fd) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    struct iovec data = {payload + choose(9), 1 + choose_length()};
    const struct msghdr message = {.msg_iov = &data,
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = choose(3) ? 0 : sizeof control};
    CHECK(sendmsg(fd, &message, 0) == (ssize_t)data.iov_len);
}

static int filled_socket(void) {
    struct pair pair = local_pair();
    for (size_t chunks = choose(4); chunks > 0; chunks--) {
        send_chunk(pair.sender);
    }
    return pair.receiver;
}

// Descriptors that were received take the lowest free numbers.
static void observe_socket(int fd) {
    observe("next", recv(fd, (char[3 * PAGE]){0}, 3 * PAGE, 0));
    int lowest = dup(fd);
    observe("lowest", lowest);
    closefrom(fd + 2);
}

static long place_length(size_t size) {
    return (long)PLACE_VALUE(int, choose(16) == 0 ? -1 : (int)size);
}

static void receive_from(void) {
    int fd = filled_socket();
    size_t size = choose_length();
    size_t name_size = choose(24);
    long buffer = (long)place(size);
    long name = (long)place(name_size);
    ATTEMPT(recvfrom, fd, buffer, (long)size, choose_flags(RECEIVING_FLAGS), name, place_length(name_size));
    observe_socket(fd);
}

// TCP discards what MSG_TRUNC asks for, and copies nothing.
static void receive_over_tcp(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *any = (struct sockaddr *)&address;
    int listener = temporary(socket(AF_INET, SOCK_STREAM, 0));
    int sender = temporary(socket(AF_INET, SOCK_STREAM, 0));
    CHECK(bind(listener, any, sizeof address) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, any, &(socklen_t){sizeof address}) == 0 &&
          connect(sender, any, sizeof address) == 0);
    int fd = temporary(accept4(listener, NULL, NULL, SOCK_NONBLOCK));
    // A reset leaves no port waiting.
    CHECK(setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){true, 0}, sizeof(struct linger)) == 0);
    CHECK(write(sender, payload, 600) == 600 && poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1) == 1);
    size_t size = choose_length();
    long buffer = (long)place(size);
    ATTEMPT(recvfrom, fd, buffer, (long)size, choose_flags(RECEIVING_FLAGS | MSG_OOB));
    observe_socket(fd);
}

static void fill_header(struct msghdr *header) {
    memset(header, 0, sizeof *header);
    header->msg_namelen = (socklen_t)choose(24);
    header->msg_name = choose(3) ? place(header->msg_namelen) : NULL;
    header->msg_controllen = choose(40);
    header->msg_control = choose(3) ? place(header->msg_controllen) : NULL;
    header->msg_iovlen = choose(4);
    header->msg_iov = place_vector(header->msg_iovlen);
    header->msg_flags = -1;
}

static void receive_message(void) {
    int fd = filled_socket();
    struct msghdr header;
    fill_header(&header);
    long address = (long)place_copy(&header, sizeof header);
    ATTEMPT(recvmsg, fd, address, choose_flags(RECEIVING_FLAGS));
    observe_socket(fd);
}

static void receive_batch(void) {
    int fd = filled_socket();
    struct mmsghdr batch[3];
    memset(batch, 0xff, sizeof batch);
    for (size_t i = 0; i < COUNT(batch); i++) {
        fill_header(&batch[i].msg_hdr);
    }
    long address = (long)place_copy(batch, sizeof batch);
    long count = (long)choose(COUNT(batch) + 1);
    ATTEMPT(recvmmsg, fd, address, count, choose_flags(RECEIVING_FLAGS | MSG_WAITFORONE));
    observe_socket(fd);
}

static void send_batch(void) {
    struct pair pair = local_pair();
    struct mmsghdr batch[3];
    memset(batch, 0, sizeof batch);
    for (size_t i = 0; i < COUNT(batch); i++) {
        batch[i].msg_hdr.msg_iovlen = choose(3);
        batch[i].msg_hdr.msg_iov = place_vector(batch[i].msg_hdr.msg_iovlen);
        batch[i].msg_len = (unsigned)choose(2);
    }
    long address = (long)place_copy(batch, sizeof batch);
    ATTEMPT(sendmmsg, pair.sender, address, (long)choose(COUNT(batch) + 1));
    observe_socket(pair.receiver);
}

static void read_address(void) {
    int listener = temporary(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0));
    int client = temporary(socket(AF_UNIX, SOCK_STREAM, 0));
    const struct sockaddr_un address = {AF_UNIX, "the-listener"};
    bind_to(listener, address.sun_path);
    bind_to(client, "the-client");
    CHECK(listen(listener, 1) == 0 && connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    size_t size = choose(24);
    long name = (long)place(size);
    long length = place_length(size);
    choose(2) ? temporary(ATTEMPT(accept, listener, name, length))
              : ATTEMPT(getpeername, client, name, length);
    observe("waiting", temporary(accept(listener, NULL, NULL)));
}

static void read_option(void) {
    static const struct {
        int family, type, level;
    } kinds[] = {
        {AF_UNIX, SOCK_DGRAM, SOL_SOCKET},   {AF_INET, SOCK_STREAM, SOL_SOCKET},
        {AF_INET, SOCK_STREAM, IPPROTO_TCP}, {AF_INET, SOCK_DGRAM, IPPROTO_IP},
        {AF_INET, SOCK_DGRAM, IPPROTO_UDP},  {AF_INET6, SOCK_DGRAM, IPPROTO_IPV6},
        {AF_NETLINK, SOCK_RAW, SOL_NETLINK},
    };
    size_t kind = choose(COUNT(kinds));
    int fd = temporary(socket(kinds[kind].family, kinds[kind].type, 0));
    size_t size = choose_length();
    long name = (long)choose(90);
    long buffer = (long)place(size);
    if (kinds[kind].level == IPPROTO_TCP ? name == TCP_INFO || name == TCP_TIMESTAMP : name == SO_COOKIE) {
        expect_variation();
    }
    ATTEMPT(getsockopt, fd, kinds[kind].level, name, buffer, place_length(size));
}

static void read_filter(void) {
    int fd = local_pair().receiver;
    struct sock_filter code[] = {BPF_STMT(BPF_LD | BPF_IMM, 1), BPF_STMT(BPF_LD | BPF_IMM, 2),
                                 BPF_STMT(BPF_RET | BPF_K, 3)};
    const struct sock_fprog filter = {COUNT(code), code};
    CHECK(setsockopt(fd, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) == 0);
    long buffer = (long)place(sizeof code);
    ATTEMPT(getsockopt, fd, SOL_SOCKET, SO_GET_FILTER, buffer, place_length(choose(6)));
}

// The kernel goes by the count in the request, and not by its length.
static void read_multicast_sources(void) {
    int fd = temporary(socket(AF_INET, SOCK_DGRAM, 0));
    struct ip_mreq_source source = {.imr_multiaddr = {htonl(0xef010203)},
                                    .imr_interface = {htonl(INADDR_LOOPBACK)}};
    for (uint32_t i = 0; i < 3; i++) {
        source.imr_sourceaddr.s_addr = htonl(INADDR_LOOPBACK + i);
        setsockopt(fd, IPPROTO_IP, IP_ADD_SOURCE_MEMBERSHIP, &source, sizeof source);
    }
    const uint32_t request[7] = {source.imr_multiaddr.s_addr, source.imr_interface.s_addr, 0,
                                 (uint32_t)choose(4)};
    long buffer = (long)place_copy(request, sizeof request);
    ATTEMPT(getsockopt, fd, IPPROTO_IP, IP_MSFILTER, buffer, place_length(12 + choose(12)));
}

static void describe_interface(void) {
    int fd = temporary(socket(AF_INET, SOCK_DGRAM, 0));
    if (choose(4) == 0) {
        struct ifconf list;
        memset(&list, 0, sizeof list);
        list.ifc_len = (int)choose(2 * sizeof(struct ifreq));
        list.ifc_buf = place((size_t)list.ifc_len);
        ATTEMPT(ioctl, fd, SIOCGIFCONF, (long)place_copy(&list, sizeof list));
        return;
    }
    long request =
        CHOOSE_FROM(SIOCGIFINDEX, SIOCGIFFLAGS, SIOCGIFADDR, SIOCGIFMTU, SIOCGIFHWADDR, SIOCGIFTXQLEN);
    ATTEMPT(ioctl, fd, request, (long)place_copy((char[sizeof(struct ifreq)]){"lo"}, sizeof(struct ifreq)));
}

awkward_case *const socket_cases[] = {
    receive_from,  receive_over_tcp, receive_message,        receive_message,
    receive_batch, send_batch,       read_address,           read_option,
    read_option,   read_filter,      read_multicast_sources, describe_interface,
    NULL};
