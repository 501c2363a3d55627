// The three calls of the vsyscall page work, and fault on a bad pointer.
#include "support/process.h"
#include "support/signals.h"

#define ENTRY(address) ((long (*)(void *, void *))(address))

static void read_time(void) {
    ENTRY(0xffffffffff600400)(NULL, NULL);
}

static void pass_bad_pointer(void) {
    ENTRY(0xffffffffff600000)((void *)8, NULL);
}

int main(void) {
    skip_unless(wait_for(start_child(read_time), 0) == 0, "the vsyscall page");
    start_ticking(count_signal, 0, 200);
    struct timeval now = {0};
    time_t seconds = 0;
    unsigned core = UINT32_MAX;
    while (signals_counted < 20) {
        CHECK(ENTRY(0xffffffffff600000)(&now, NULL) == 0);
        long result = ENTRY(0xffffffffff600400)(&seconds, NULL);
        CHECK(result == seconds && seconds + 1 >= now.tv_sec && now.tv_sec > 0);
        CHECK(ENTRY(0xffffffffff600800)(&core, NULL) == 0 && core != UINT32_MAX);
    }
    stop_ticking();
    SAY("%ld.%06ld %ld on core %u", now.tv_sec, now.tv_usec, seconds, core);
    expect_killed(start_child(pass_bad_pointer), SIGSEGV);
}
