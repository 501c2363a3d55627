// Without SA_RESTART a blocked call fails with EINTR, or returns what it had done so far.
#include "support/signals.h"
#include "support/thread.h"

#include <poll.h>

int main(void) {
    struct pipe_ends channel = make_pipe();
    static char buffer[2 * 4096];
    static atomic_int word;
    CHECK(fcntl(channel.write, F_SETPIPE_SZ, 4096) == 4096);
    start_ticking(count_signal, 0, 2000);
    CHECK_FAILS(read(channel.read, buffer, 1), EINTR);
    CHECK_FAILS(futex(&word, FUTEX_WAIT_PRIVATE, 0, 0, NULL, 0), EINTR);
    CHECK(write(channel.write, buffer, sizeof buffer) == 4096);
    CHECK_FAILS(write(channel.write, buffer, sizeof buffer), EINTR);

    // These are never restarted after a handler.
    handle(SIGALRM, count_signal, SA_RESTART);
    struct timespec left = {0};
    CHECK_FAILS(nanosleep(&(struct timespec){.tv_sec = 1000}, &left), EINTR);
    CHECK_FAILS(poll(NULL, 0, -1), EINTR);
    CHECK_FAILS(pause(), EINTR);
    stop_ticking();
    CHECK(signals_counted >= 7 && left.tv_sec > 0);
    SAY("%d signals, %ld.%09ld left", signals_counted, left.tv_sec, left.tv_nsec);
}
