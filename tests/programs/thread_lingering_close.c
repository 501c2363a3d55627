// Closing a socket that lingers waits for another thread to read from it, in each way of closing.
#include "support/thread.h"

#include <netinet/in.h>
#include <sys/socket.h>

// Longer than a test may run.
enum { LINGER_SECONDS = 1000 };

static char block[1 << 14];
static atomic_int is_closing;

THREAD(drain) {
    long total = 0;
    spin_until(&is_closing, true);
    for (ssize_t size; (size = read((int)(long)argument, block, sizeof block)) > 0;) {
        total += size;
    }
    return (void *)total;
}

static void shrink(int fd, int option) {
    CHECK(setsockopt(fd, SOL_SOCKET, option, &(int){sizeof block}, sizeof(int)) == 0);
}

int main(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *any = (struct sockaddr *)&address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    shrink(listener, SO_RCVBUF);
    CHECK(bind(listener, any, sizeof address) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, any, &(socklen_t){sizeof address}) == 0);
    for (int way = 0; way < 3; way++) {
        int fd = socket(AF_INET, SOCK_STREAM, 0);
        shrink(fd, SO_SNDBUF);
        CHECK(connect(fd, any, sizeof address) == 0);
        long sent = 0;
        for (ssize_t size; (size = send(fd, block, sizeof block, MSG_DONTWAIT)) > 0;) {
            sent += size;
        }
        CHECK(setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){true, LINGER_SECONDS},
                         sizeof(struct linger)) == 0);
        is_closing = false;
        pthread_t reader = start_thread(drain, accept(listener, NULL, NULL));
        is_closing = true;
        CHECK((way == 0 ? close(fd) : way == 1 ? dup2(listener, fd) : close_range(fd, fd, 0)) >= 0);
        CHECK(join_thread(reader) == sent);
        SAY("%ld bytes to port %d", sent, address.sin_port);
    }
}
