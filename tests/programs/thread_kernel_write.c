// One thread watches a buffer that the kernel fills during another's blocking read.
#include "support/thread.h"

static struct pipe_ends channel;
static atomic_int buffer;

THREAD(receive) {
    CHECK(read(channel.read, &buffer, sizeof buffer) == sizeof buffer);
    return NULL;
}

int main(void) {
    channel = make_pipe();
    for (int i = 0; i < 4; i++) {
        pthread_t reader = start_thread(receive, 0);
        usleep(500);
        int value = random_value();
        send_value(channel.write, value);
        SAY("%d showed after %ld laps", value, spin_until(&buffer, value));
        join_thread(reader);
        CHECK(buffer == value);
    }
}
