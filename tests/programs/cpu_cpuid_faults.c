// ARCH_SET_CPUID makes cpuid fault, in the caller and its children, whether or not the recorder has patched
// it.
#include "support/mapping.h"
#include "support/process.h"
#include "support/signals.h"

#include <asm/prctl.h>

CODE_TEMPLATE(last_leaf, "push %rbx; xor %eax, %eax; cpuid; pop %rbx; ret");

static void *generated;

HANDLER(stand_in) {
    CHECK(info->si_code == SI_KERNEL);
    SAVED(RAX) = 4242;
    SAVED(RIP) += 2;
}

static __attribute__((noinline)) int ask_last_leaf(void) {
    int leaf;
    __asm__ volatile("mov $0, %%eax; cpuid" : "=a"(leaf) : : "rbx", "rcx", "rdx");
    return leaf;
}

static void expect_mode(bool faults) {
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_CPUID, 0) == !faults);
    for (int round = 0; round < 10; round++) {
        CHECK((ask_last_leaf() == 4242) == faults && (call_code(generated) == 4242) == faults);
    }
}

static void expect_faults(void) {
    expect_mode(true);
}

int main(void) {
    handle(SIGSEGV, stand_in, 0);
    generated = map_code(PAGE);
    COPY_TEMPLATE(generated, last_leaf);
    expect_mode(false);
    skip_unless(syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0) == 0, "cpuid faulting");
    expect_faults();
    expect_exit(start_child(expect_faults), 0);
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_CPUID, 1) == 0);
    expect_mode(false);
    SAY("%d %d", ask_last_leaf(), random_value());
}
