// A completion is seen however the program waits for it: by spinning, by poll, or in the kernel.
// test: no-audit
#include "support/process.h"
#include "support/signals.h"
#include "support/uring.h"

#include <poll.h>
#include <pthread.h>

static struct pipe_ends data;

static void *send_later(void *unused) {
    usleep(2000);
    send_value(data.write, random_value());
    return unused;
}

static void read_once(struct ring *ring, bool spins) {
    int value = 0;
    unsigned long laps = 0;
    pthread_t sender;
    QUEUE(ring, OP_READ, .fd = data.read, .addr = AT(&value), .len = sizeof value, .off = -1);
    submit(ring, 0);
    CHECK(pthread_create(&sender, NULL, send_later, NULL) == 0);
    for (struct pollfd ready = {ring->fd, POLLIN, 0}; unread(ring) == 0; laps++) {
        CHECK(spins || TEMP_FAILURE_RETRY(poll(&ready, 1, -1)) == 1);
    }
    expect_completion(ring, 0, sizeof value);
    CHECK(value != 0 && poll(&(struct pollfd){ring->fd, POLLIN, 0}, 1, 0) == 0 &&
          pthread_join(sender, NULL) == 0);
    SAY("%d after %lu laps", value, laps);
}

static void overflow(struct ring *ring) {
    const int noise = open("/dev/urandom", O_RDONLY);
    int values[20] = {0};
    for (size_t index = 0; index < COUNT(values); index++) {
        QUEUE(ring, OP_READ, .fd = noise, .addr = AT(values + index), .len = sizeof(int), .user_data = index);
        submit(ring, 0);
    }
    for (size_t index = 0; index < COUNT(values); index++) {
        CHECK(take(ring).res == sizeof(int));
    }
    SAY_BYTES(values);
}

static void interrupt_under_mask(const struct ring *ring) {
    const uint64_t nothing = 0;
    const struct getevents_arg terms = {AT(&nothing), .sigmask_size = sizeof nothing};
    sigset_t blocked;
    CHECK(sigemptyset(&blocked) == 0 && sigaddset(&blocked, SIGUSR1) == 0 &&
          sigprocmask(SIG_BLOCK, &blocked, NULL) == 0);
    handle(SIGUSR1, count_signal, 0);
    CHECK(raise(SIGUSR1) == 0 && signals_counted == 0);
    CHECK_FAILS(
        syscall(SYS_io_uring_enter, ring->fd, 0, 1, ENTER_GETEVENTS | ENTER_EXT_ARG, &terms, sizeof terms),
        EINTR);
    CHECK(signals_counted == 1);
}

int main(void) {
    data = make_pipe();
    struct ring ring = make_ring(2, 0);
    struct ring polled = make_ring(2, SETUP_SQPOLL);
    for (int round = 0; round < 4; round++) {
        read_once(&ring, round % 2);
        read_once(&polled, round % 2);
    }
    overflow(&ring);
    interrupt_under_mask(&ring);

    // As a daemon does.
    pid_t child = fork_checked();
    if (child == 0) {
        read_once(&ring, false);
        _exit(0);
    }
    expect_exit(child, 0);
}
