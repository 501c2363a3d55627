// A handler runs on the alternate stack only if it asked to, and sigaltstack knows when it does.
#include "support/signals.h"

// From linux/signal.h, which cannot be included beside signal.h.
#define AUTODISARM (1U << 31)

static stack_t alternate;

static int stack_flags(void) {
    stack_t now = {0};
    CHECK(sigaltstack(NULL, &now) == 0);
    return now.ss_flags;
}

HANDLER(on_own_stack) {
    CHECK(!is_running_on(alternate) && stack_flags() == 0);
    signals_counted++;
}

HANDLER(on_alternate) {
    CHECK(is_running_on(alternate) && stack_flags() == SS_ONSTACK);
    CHECK(((ucontext_t *)context)->uc_stack.ss_sp == alternate.ss_sp);
    CHECK_FAILS(sigaltstack(&alternate, NULL), EPERM);
    signals_counted++;
}

HANDLER(while_disarmed) {
    CHECK(is_running_on(alternate) && stack_flags() == SS_DISABLE);
    signals_counted++;
}

static void deliver(signal_handler *handler, int flags) {
    signals_counted = 0;
    handle(SIGUSR1, handler, flags);
    CHECK(raise(SIGUSR1) == 0 && signals_counted == 1);
}

int main(void) {
    CHECK(stack_flags() == SS_DISABLE);
    CHECK_FAILS(sigaltstack(&(stack_t){.ss_sp = &alternate, .ss_size = 1}, NULL), ENOMEM);
    alternate = use_alternate_stack(0);
    deliver(on_own_stack, 0);
    deliver(on_alternate, SA_ONSTACK);
    start_ticking(on_alternate, SA_ONSTACK, 2000);
    SAY("%lu laps", spin_until_counted(4));
    stop_ticking();

    use_alternate_stack((int)AUTODISARM);
    deliver(while_disarmed, SA_ONSTACK);
    CHECK(stack_flags() == (int)AUTODISARM);
}
