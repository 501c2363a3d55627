// The timer that a workload runs under, so that its recording has fingerprints.
#pragma once

#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t ticks;

static inline void count_tick(int number) {
    (void)number;
    ticks++;
}

// A period of zero means no timer.
static inline void set_timer(long microseconds) {
    signal(SIGALRM, count_tick);
    ualarm(microseconds, microseconds);
}
