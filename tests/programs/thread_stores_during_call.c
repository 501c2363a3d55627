// What one thread stores while another is blocked in a call survives, wherever the kernel does not write.
#include "support/mapping.h"
#include "support/thread.h"

#include <poll.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/socket.h>

static int ends[2];
static int queue;
static pid_t sleeper;
static char *page;

static struct {
    void (*meddle)(void);
    char *place;
} plan;

static bool is_blocked_in(long number) {
    char path[64];
    char text[256];
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", sleeper);
    read_file(path, text, sizeof text);
    return text[0] != 'r' && strtol(text, NULL, 10) == number;
}

static void store(void) {
    *plan.place = 42;
}

static void unmap(void) {
    CHECK(munmap(plan.place, PAGE) == 0);
}

THREAD(meddle_then_wake) {
    while (!is_blocked_in((long)argument)) {
        usleep(200);
    }
    plan.meddle();
    const long message[2] = {1, 7};
    CHECK((long)argument == SYS_msgrcv ? msgsnd(queue, message, 1, 0) == 0 : write(ends[1], "x", 1) == 1);
    return NULL;
}

static long call_meanwhile(void (*meddle)(void), void *place, long number, const long arguments[6]) {
    plan.meddle = meddle;
    plan.place = place;
    pthread_t other = start_thread(meddle_then_wake, number);
    long result =
        syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    result = result < 0 ? -errno : result;
    join_thread(other);
    recv(ends[0], (char[8]){0}, 8, MSG_DONTWAIT);
    return result;
}

#define CALL_WITH_STORE(place, name, ...)                                                                    \
    call_meanwhile(store, place, SYS_##name, (const long[6]){__VA_ARGS__})

static void try_waits(void) {
    FD_SET(ends[0], (fd_set *)page);
    CHECK(CALL_WITH_STORE(page + 200, select, 1 << 16, (long)page) == 1 && page[200] == 42);

    // The kernel writes every revents, even one that it leaves as it was.
    struct pollfd entries[2] = {{ends[0], POLLIN, 0}, {-1, 0, 0}};
    CHECK(CALL_WITH_STORE(&entries[1].events, poll, (long)entries, 2, -1) == 1 && entries[1].events == 42);
    CHECK(CALL_WITH_STORE(&entries[1].revents, poll, (long)entries, 2, -1) == 1 && entries[1].revents == 0);
    SAY_BYTES(entries);
}

static void try_messages(void) {
    memset(page, 0, PAGE);
    CHECK(CALL_WITH_STORE(page + 1, recvfrom, ends[0], (long)page, 64, MSG_TRUNC) == 1 && page[1] == 42);
    CHECK(CALL_WITH_STORE(page + 9, msgrcv, queue, (long)page, 64) == 1 && page[9] == 42);

    struct mmsghdr batch = {.msg_hdr = {.msg_iov = &(struct iovec){page, 64},
                                        .msg_iovlen = 1,
                                        .msg_control = page + 64,
                                        .msg_controllen = 64}};
    struct msghdr *header = &batch.msg_hdr;
    CHECK(CALL_WITH_STORE(page + 64, recvmsg, ends[0], (long)header) == 1 && page[64] == 42);
    CHECK(CALL_WITH_STORE(&header->msg_namelen, recvmsg, ends[0], (long)header) == 1 &&
          header->msg_namelen == 42);
    CHECK(CALL_WITH_STORE(page + 20, recvmmsg, ends[0], (long)&batch, 1) == 1 && page[20] == 42);
    say_digest("page", page, PAGE);
}

int main(void) {
    sleeper = gettid();
    page = map_private(4 * PAGE);
    queue = msgget(IPC_PRIVATE, 0600);
    CHECK(queue >= 0 && socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    try_waits();
    try_messages();
    CHECK(msgctl(queue, IPC_RMID, NULL) == 0);
    CHECK(call_meanwhile(unmap, page, SYS_read, (const long[6]){ends[0], (long)page, 8}) == -EFAULT);
    SAY("%d", random_value());
}
