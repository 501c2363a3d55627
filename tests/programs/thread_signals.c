// A signal goes to the thread that it names, or else to one that does not block it.
#include "support/signals.h"
#include "support/thread.h"

static atomic_int receiver;
static atomic_int handled_by;

HANDLER(note_thread) {
    CHECK(info->si_code == (number == SIGUSR1 ? SI_TKILL : SI_USER));
    handled_by = gettid();
    signals_counted++;
}

THREAD(receive) {
    CHECK(is_blocked(SIGUSR2));
    unblock(SIGUSR2);
    receiver = gettid();
    SAY("%lu laps", spin_until_counted(2));
    return NULL;
}

int main(void) {
    handle(SIGUSR1, note_thread, 0);
    handle(SIGUSR2, note_thread, 0);
    block(SIGUSR2);
    pthread_t thread = start_thread(receive, 0);
    while (receiver == 0) {
        usleep(100);
    }

    CHECK(pthread_kill(thread, SIGUSR1) == 0);
    SAY("%lu laps", spin_until_counted(1));
    CHECK(atomic_exchange(&handled_by, 0) == receiver);
    CHECK(kill(getpid(), SIGUSR2) == 0);
    join_thread(thread);
    CHECK(handled_by == receiver && is_blocked(SIGUSR2));
}
