/* cpuid tells which core runs it, and cannot be patched in code that no scan has seen. Unless the processor
 * can make it fault, an address space that has such code is held to one core, whose answers go into the
 * trace. The program still sees the affinity it chose. */
#pragma once

#include "guest/recorder/base/thread.h"

struct cpu_mask {
    uint64_t bits[128]; /* the most that Linux has */
};

/* As the program chose it, while the space is held to one core. */
THREAD_PART(struct cpu_mask, affinity_of);

/* These add to the open event. The first is for when the space gets such code. The second is for the child of
 * a fork, and gives each the next core in turn. */
void affinity_guard_cpuid(void);
void affinity_spread(void);
void affinity_restate(void);

/* Gives the calling thread its own affinity for an exec, and takes it away again if that fails. */
void affinity_restore(void);
void affinity_reapply(void);

/* The calling thread's, as the program chose it. */
void affinity_read(struct cpu_mask *mask);

/* Corrects a mask that the kernel has reported for a thread, or accepted for it. */
void affinity_report(uint64_t tid, uint64_t address, uint64_t size);
void affinity_notice_change(uint64_t tid);
