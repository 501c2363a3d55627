// Every signal that can be caught can be blocked, sent and handled, whichever ones the recorder uses.
#include "support/signals.h"

static volatile int received;

HANDLER(note) {
    CHECK(info->si_code == SI_USER && info->si_pid == getpid());
    received = number;
}

int main(void) {
    for (int number = 1; number <= SIGRTMAX; number++) {
        bool kept_by_libc = number > SIGSYS && number < SIGRTMIN;
        if (number == SIGKILL || number == SIGSTOP || kept_by_libc) {
            continue;
        }
        handle(number, note, 0);
        received = 0;
        CHECK(kill(getpid(), number) == 0 && received == number);
        received = 0;
        block(number);
        CHECK(kill(getpid(), number) == 0 && is_pending(number) && received == 0);
        unblock(number);
        CHECK(received == number);
    }
    SAY("%d got up to %d", getpid(), received);
}
