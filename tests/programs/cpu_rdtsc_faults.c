// PR_SET_TSC makes rdtsc fault, in the caller and its children, even where the recorder has patched it.
#include "support/process.h"
#include "support/signals.h"

#include <sys/prctl.h>

HANDLER(stand_in) {
    CHECK(info->si_code == SI_KERNEL);
    SAVED(RAX) = 42;
    SAVED(RIP) += 2;
}

static __attribute__((noinline)) uint32_t read_counter(void) {
    uint32_t low;
    __asm__ volatile("mov $0, %%eax; rdtsc" : "=a"(low) : : "rdx");
    return low;
}

static void expect_mode(int mode) {
    int found = 0;
    CHECK(prctl(PR_GET_TSC, &found) == 0 && found == mode);
    int faults = 0;
    for (int round = 0; round < 10; round++) {
        faults += read_counter() == 42;
    }
    CHECK(mode == PR_TSC_SIGSEGV ? faults == 10 : faults < 2);
}

static void expect_faults(void) {
    expect_mode(PR_TSC_SIGSEGV);
}

int main(void) {
    handle(SIGSEGV, stand_in, 0);
    expect_mode(PR_TSC_ENABLE);
    CHECK_FAILS(prctl(PR_SET_TSC, 99), EINVAL);
    CHECK(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
    expect_faults();
    expect_exit(start_child(expect_faults), 0);
    CHECK(prctl(PR_SET_TSC, PR_TSC_ENABLE) == 0);
    expect_mode(PR_TSC_ENABLE);
    SAY("%u", read_counter());
}
