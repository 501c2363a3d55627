/* Some processors can make cpuid fault, so that it is seen even in code that no scan has. That slows each
 * switch of tasks, so it is turned on only for an address space that has such code, or a program that asks.
 */
#pragma once

#include "guest/recorder/base/thread.h"

struct cpuid_mode {
    bool really_faults;
    bool faults_for_program; /* as ARCH_SET_CPUID has asked */
};

THREAD_PART(struct cpuid_mode, cpuid_mode_of);

extern bool cpuid_faults_are_needed __attribute__((visibility("hidden")));

/* For the calling thread. Returns a negative errno if the processor cannot. */
int64_t cpuid_faults_enable(void);

/* For the whole space, whose other threads catch up before they run. Returns false if the processor cannot.
 */
bool cpuid_faults_require(void);

static inline void cpuid_faults_catch_up(void) {
    if (cpuid_faults_are_needed && !cpuid_mode_of(thread_current())->really_faults) {
        cpuid_faults_enable();
    }
}

/* Take over the mode of a thread that is already running, and give it back. */
void cpuid_faults_adopt(void);
void cpuid_faults_restore(void);
