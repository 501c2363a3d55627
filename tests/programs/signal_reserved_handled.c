// The program's SIGSYS and SIGSEGV handlers get its own signals, and none of the recorder's.
#include "support/mapping.h"
#include "support/process.h"
#include "support/signals.h"

#include <x86intrin.h>

CODE_TEMPLATE(new_syscall, "mov %edi, %eax; syscall; ret");

static void need_the_recorder(void) {
    long (*call)(int) = (long (*)(int))COPY_TEMPLATE(map_code(PAGE), new_syscall);
    CHECK(call(SYS_getpid) == getpid());
    SAY("%llu", __rdtsc());
}

// The signal is blocked in here, as in any handler.
HANDLER(on_signal) {
    CHECK(info->si_code == SI_USER && is_blocked(number));
    need_the_recorder();
    signals_counted++;
}

static void signal_parent(void) {
    CHECK(kill(getppid(), SIGSYS) == 0 && kill(getppid(), SIGSEGV) == 0);
}

int main(void) {
    handle(SIGSYS, on_signal, 0);
    handle(SIGSEGV, on_signal, 0);
    need_the_recorder();
    CHECK(signals_counted == 0);
    pid_t child = start_child(signal_parent);
    SAY("%lu laps", spin_until_counted(2));
    expect_exit(child, 0);
    CHECK(signals_counted == 2);
}
