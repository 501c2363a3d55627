#include "guest/recorder/code/cpuid_faults.h"

#include <asm/prctl.h>
#include <errno.h>

#include "guest/recorder/base/runtime.h"

THREAD_PART_STORAGE(cpuid_mode_of);

bool cpuid_faults_are_needed;

int64_t cpuid_faults_enable(void) {
    int64_t result =
        runtime_has_option(OPTION_NO_CPUID_FAULTING) ? -ENODEV : sys(SYS_arch_prctl, ARCH_SET_CPUID, 0);
    cpuid_mode_of(thread_current())->really_faults |= result == 0;
    return result;
}

bool cpuid_faults_require(void) {
    cpuid_faults_are_needed = cpuid_faults_are_needed || cpuid_faults_enable() == 0;
    return cpuid_faults_are_needed;
}

void cpuid_faults_adopt(void) {
    bool faults = sys(SYS_arch_prctl, ARCH_GET_CPUID) == 0;
    *cpuid_mode_of(thread_current()) = (struct cpuid_mode){faults, faults};
}

void cpuid_faults_restore(void) {
    const struct cpuid_mode *mode = cpuid_mode_of(thread_current());
    if (mode->really_faults && !mode->faults_for_program) {
        sys(SYS_arch_prctl, ARCH_SET_CPUID, 1);
    }
}
