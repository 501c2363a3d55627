// Every way of waiting for a descriptor, and the descriptors that exist to be waited for.
#include "support/check.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/select.h>
#include <sys/timerfd.h>

static void expect_only_ready(int ready, int idle) {
    struct pollfd polled[] = {{ready, POLLIN, -1}, {idle, POLLIN, -1}};
    CHECK(poll(polled, 2, -1) == 1 && polled[0].revents == POLLIN && polled[1].revents == 0);
    SAY_BYTES(polled);

    fd_set set;
    FD_ZERO(&set);
    FD_SET(ready, &set);
    FD_SET(idle, &set);
    struct timeval left = {.tv_sec = 100};
    CHECK(syscall(SYS_select, FD_SETSIZE, &set, NULL, NULL, &left) == 1 && !FD_ISSET(idle, &set));
    SAY_BYTES(left);
    FD_SET(idle, &set);
    CHECK(pselect(FD_SETSIZE, &set, NULL, NULL, NULL, NULL) == 1 && FD_ISSET(ready, &set));
    SAY_BYTES(set);

    int epoll = epoll_create1(0);
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, ready, &(struct epoll_event){EPOLLIN, {.fd = ready}}) == 0);
    struct epoll_event events[4] = {0};
    CHECK(epoll_wait(epoll, events, 4, -1) == 1 && events[0].data.fd == ready);
    SAY_BYTES(events);

    char message[256] = {0};
    CHECK(read(ready, message, sizeof message) >= 8);
    SAY_BYTES(message);
}

int main(void) {
    int idle = make_pipe().read;
    expect_only_ready(eventfd(random_value(), 0), idle);

    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    struct itimerspec setting = {{0, 100000}, {0, 2000000}};
    CHECK(timerfd_settime(timer, 0, &setting, NULL) == 0);
    expect_only_ready(timer, idle);
    CHECK(timerfd_gettime(timer, &setting) == 0);
    SAY_BYTES(setting);

    int watch = inotify_init1(0);
    CHECK(inotify_add_watch(watch, ".", IN_CREATE) >= 0);
    create_file("new", 0);
    expect_only_ready(watch, idle);
    CHECK(poll(&(struct pollfd){idle, POLLIN, 0}, 1, 1) == 0);
}
