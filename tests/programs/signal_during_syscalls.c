// Signals that land anywhere in a stream of syscalls neither lose one nor repeat one.
#include "support/signals.h"

int main(void) {
    struct pipe_ends channel = make_pipe();
    int file = create_file("offset", 0);
    int steps = 0;
    start_ticking(count_signal, SA_RESTART, 300);
    while (signals_counted < 60) {
        steps++;
        send_value(channel.write, steps);
        CHECK(lseek(file, 1, SEEK_CUR) == steps && receive_value(channel.read) == steps);
    }
    stop_ticking();
    SAY("%d steps in %d", steps, getpid());
}
