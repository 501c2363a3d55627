// The clocks that the vDSO serves without entering the kernel.
#include "support/check.h"

#include <dlfcn.h>
#include <sched.h>
#include <sys/time.h>

static long nanoseconds(clockid_t clock) {
    struct timespec now;
    CHECK(clock_gettime(clock, &now) == 0);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(void) {
    for (clockid_t clock = CLOCK_REALTIME; clock <= CLOCK_BOOTTIME; clock++) {
        struct timespec resolution;
        CHECK(clock_getres(clock, &resolution) == 0);
        SAY("clock %d: %ld by %ld", clock, nanoseconds(clock), resolution.tv_nsec);
    }
    long previous = 0;
    for (int i = 0; i < 300; i++) {
        long now = nanoseconds(CLOCK_MONOTONIC);
        CHECK(now >= previous);
        previous = now;
    }
    struct timeval now;
    unsigned core;
    unsigned node;
    time_t stored = 0;
    CHECK(gettimeofday(&now, NULL) == 0 && getcpu(&core, &node) == 0);
    time_t returned = time(&stored);
    CHECK(returned == stored);
    SAY("%ld %ld %ld on %u and %d", previous, now.tv_usec, stored, core, sched_getcpu());

    // Some language runtimes look the functions up for themselves.
    void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
    CHECK(vdso != NULL);
    int (*direct)(struct timeval *, void *) = dlsym(vdso, "__vdso_gettimeofday");
    CHECK(direct != NULL && direct(&now, NULL) == 0);
    SAY("%ld", now.tv_usec);
}
