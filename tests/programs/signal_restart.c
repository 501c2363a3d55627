// With SA_RESTART the handler runs in the middle of a blocked call, which then carries on.
#include "support/process.h"
#include "support/signals.h"

static struct pipe_ends channel;
static int value;

// Only the handler can release the call, so it must run while the call is blocked.
HANDLER(release_on_third) {
    if (++signals_counted == 3) {
        send_value(channel.write, value);
    }
}

static void await_value(void) {
    CHECK(receive_value(channel.read) == value);
}

int main(void) {
    channel = make_pipe();
    value = random_value();
    start_ticking(release_on_third, SA_RESTART, 2000);
    await_value();

    pid_t child = start_child(await_value);
    signals_counted = 0;
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    stop_ticking();
    SAY("%d after %d signals", value, signals_counted);
}
