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

static volatile int steps_in_page;

HANDLER(step_until_page) {
    if ((uintptr_t)SAVED(RIP) == 0xffffffffff600400) {
        steps_in_page++;
        SAVED(EFL) &= ~0x100;
    }
}

static void step_into_page(void) {
    handle(SIGTRAP, step_until_page, 0);
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | 0x100);
    read_time();
    CHECK(steps_in_page == 1);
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
    step_into_page();
    expect_killed(start_child(pass_bad_pointer), SIGSEGV);
}
