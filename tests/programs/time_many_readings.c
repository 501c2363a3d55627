// The clocks agree with the kernel's own, and never go back, however often they are read. That holds in a
// child, and once the program has made code of its own that reads the counter.
#include <sys/syscall.h>
#include <sys/time.h>
#include <x86intrin.h>

#include "support/check.h"
#include "support/mapping.h"
#include "support/process.h"

static int64_t nanoseconds(struct timespec time) {
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    CHECK(clock_gettime(clock, &time) == 0);
    return nanoseconds(time);
}

static void read_often(uint64_t (*read_counter)(void)) {
    int64_t last = 0;
    uint64_t last_count = 0;
    for (int lap = 0; lap < 150; lap++) {
        int64_t now = read_clock(CLOCK_MONOTONIC);
        uint64_t count = read_counter();
        CHECK(now >= last && count >= last_count);
        last = now;
        last_count = count;

        struct timeval day;
        time_t seconds = time(NULL);
        int64_t before = read_clock(CLOCK_REALTIME);
        CHECK(gettimeofday(&day, NULL) == 0);
        int64_t microseconds = day.tv_sec * 1000000 + day.tv_usec;
        CHECK(seconds <= day.tv_sec && before / 1000 <= microseconds &&
              microseconds <= read_clock(CLOCK_REALTIME) / 1000);
    }
    struct timespec wake = {(last + 2000000) / 1000000000, (last + 2000000) % 1000000000};
    CHECK(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL) == 0);
    CHECK(read_clock(CLOCK_MONOTONIC) >= nanoseconds(wake));
    CHECK_FAILS(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, 8), EFAULT);
    CHECK_FAILS(syscall(SYS_clock_gettime, 99, &wake), EINVAL);
    SAY("%ld %lu", last, last_count);
}

static uint64_t compiled_rdtsc(void) {
    return __rdtsc();
}

int main(void) {
    read_often(compiled_rdtsc);
    pid_t child = fork_checked();
    if (child == 0) {
        read_often(compiled_rdtsc);
        _exit(0);
    }
    expect_exit(child, 0);

    static const unsigned char rdtsc_shift_or_return[] = {0x0f, 0x31, 0x48, 0xc1, 0xe2,
                                                          0x20, 0x48, 0x09, 0xd0, 0xc3};
    void *code = memcpy(map_private(4096), rdtsc_shift_or_return, sizeof rdtsc_shift_or_return);
    CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
    read_often((uint64_t(*)(void))code);
    read_often(compiled_rdtsc);
}
