// Cancellation unwinds a thread out of a blocked call, and out of a loop that makes none.
#include "support/thread.h"

static atomic_int started;
static atomic_int cleaned;
static volatile long laps;

static void clean_up(void *counter) {
    ++*(atomic_int *)counter;
}

THREAD(read_forever) {
    pthread_cleanup_push(clean_up, &cleaned);
    started = 1;
    receive_value((int)(long)argument);
    pthread_cleanup_pop(0);
    return NULL;
}

THREAD(spin_forever) {
    pthread_cleanup_push(clean_up, &cleaned);
    // NOLINTNEXTLINE(cert-pos47-c): asynchronous cancellation is what is being tested.
    CHECK(pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL) == 0);
    started = 1;
    for (;;) {
        laps++;
    }
    pthread_cleanup_pop(0);
    return NULL;
}

static void start_and_cancel(void *(*body)(void *), long argument) {
    started = 0;
    pthread_t thread = start_thread(body, argument);
    SAY("%ld laps until it started", spin_until(&started, 1));
    usleep(1000);
    CHECK(pthread_cancel(thread) == 0 && join_thread(thread) == (long)PTHREAD_CANCELED);
}

int main(void) {
    start_and_cancel(read_forever, make_pipe().read);
    start_and_cancel(spin_forever, 0);
    CHECK(cleaned == 2);
    SAY("%d cancelled it after %ld laps", getpid(), laps);
}
