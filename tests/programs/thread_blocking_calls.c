// A thread that blocks never holds up the one that will release it, whatever it blocks in.
#include "support/process.h"
#include "support/signals.h"
#include "support/thread.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/stat.h>

static struct pipe_ends channel;
static int locked;
static pid_t child;
static char more_than_fits[3 * 4096];

static void send_one(void) {
    send_value(channel.write, 1);
}

static void in_read(void) {
    CHECK(receive_value(channel.read) == 1);
}

static void in_poll(void) {
    CHECK(poll(&(struct pollfd){.fd = channel.read, .events = POLLIN}, 1, -1) == 1);
    in_read();
}

static void in_epoll(void) {
    int epoll = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, channel.read, &event) == 0 &&
          epoll_wait(epoll, &event, 1, -1) == 1);
    in_read();
}

static void in_write(void) {
    CHECK(write(channel.write, more_than_fits, sizeof more_than_fits) == sizeof more_than_fits);
}

static void drain(void) {
    char buffer[4096];
    for (size_t left = sizeof more_than_fits; left > 0;) {
        ssize_t length = read(channel.read, buffer, sizeof buffer);
        CHECK(length > 0);
        left -= length;
    }
}

static void in_open(void) {
    CHECK(open("fifo", O_RDONLY) >= 0);
}
static void open_other_end(void) {
    CHECK(open("fifo", O_WRONLY) >= 0);
}
static void in_flock(void) {
    CHECK(flock(open("lock", O_RDWR), LOCK_EX) == 0);
}
static void unlock(void) {
    CHECK(flock(locked, LOCK_UN) == 0);
}
static void in_wait(void) {
    expect_exit(child, 0);
}

static void in_sigwait(void) {
    sigset_t set = set_of(SIGUSR1);
    CHECK(sigwaitinfo(&set, NULL) == SIGUSR1);
}

static void send_signal(void) {
    CHECK(kill(getpid(), SIGUSR1) == 0);
}

THREAD(wait_in_call) {
    ((void (*)(void))argument)();
    return NULL;
}

static void block_and_release(const char *name, void (*wait)(void), void (*release)(void)) {
    pthread_t thread = start_thread(wait_in_call, (long)wait);
    usleep(1000);
    release();
    join_thread(thread);
    SAY("%s returned in %d", name, getpid());
}

int main(void) {
    block(SIGUSR1);
    channel = make_pipe();
    locked = create_file("lock", 0);
    CHECK(fcntl(channel.write, F_SETPIPE_SZ, 4096) == 4096 && mkfifo("fifo", 0600) == 0 &&
          flock(locked, LOCK_EX) == 0);
    block_and_release("read", in_read, send_one);
    block_and_release("poll", in_poll, send_one);
    block_and_release("epoll_wait", in_epoll, send_one);
    block_and_release("write", in_write, drain);
    block_and_release("open", in_open, open_other_end);
    block_and_release("flock", in_flock, unlock);
    block_and_release("sigwaitinfo", in_sigwait, send_signal);
    child = start_child(in_read);
    block_and_release("waitpid", in_wait, send_one);
}
