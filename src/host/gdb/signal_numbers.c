#include "host/gdb/signal_numbers.h"

#include <signal.h>

#include "core/base/sys.h"

#define LAST_SIGNAL 64

unsigned gdb_signal_number(int number) {
    enum { REALTIME_33 = 45, REALTIME_32 = 77, REALTIME_64 = 78, UNKNOWN = 143 };
    static const uint8_t classic[] = {
        [SIGHUP] = 1,          [SIGINT] = 2,      [SIGQUIT] = 3,  [SIGILL] = 4,   [SIGTRAP] = 5,
        [SIGABRT] = 6,         [SIGFPE] = 8,      [SIGKILL] = 9,  [SIGBUS] = 10,  [SIGSEGV] = 11,
        [SIGSYS] = 12,         [SIGPIPE] = 13,    [SIGALRM] = 14, [SIGTERM] = 15, [SIGURG] = 16,
        [SIGSTOP] = 17,        [SIGTSTP] = 18,    [SIGCONT] = 19, [SIGCHLD] = 20, [SIGTTIN] = 21,
        [SIGTTOU] = 22,        [SIGIO] = 23,      [SIGXCPU] = 24, [SIGXFSZ] = 25, [SIGVTALRM] = 26,
        [SIGPROF] = 27,        [SIGWINCH] = 28,   [SIGUSR1] = 30, [SIGUSR2] = 31, [SIGPWR] = 32,
        [SIGSTKFLT] = UNKNOWN, [32] = REALTIME_32};
    if (number >= 0 && number <= 32) {
        return classic[number];
    }
    if (number > 32 && number < LAST_SIGNAL) {
        return (unsigned)number - 33 + REALTIME_33;
    }
    return number == LAST_SIGNAL ? REALTIME_64 : UNKNOWN;
}

uint64_t gdb_signal_bits(uint64_t gdb_number) {
    uint64_t bits = 0;
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        bits |= gdb_signal_number(number) == gdb_number ? SIGNAL_BIT(number) : 0;
    }
    return bits;
}
